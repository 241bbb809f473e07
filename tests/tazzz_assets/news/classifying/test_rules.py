import pytest

from resources.errors import UsageError
from tazzz_assets.news.classifying.posts import Post, PostSource
from tazzz_assets.news.classifying.rules import decide_by_rules, load_rules
from tazzz_assets.news.classifying.text import MAX_SUMMARY_CHARACTERS, extract_summary
from tests.fixtures.news import RULES

BLOG = PostSource("blog", "https://blog.example/feed", None)
OWN_RULES = """
[sources]
Meteo = "Weather"
[directions.weather]  # Погода и всё, что с ней связано
interest = "0.3"
keywords = ["дождь, снегопад*", "heat wave"]
"""


@pytest.mark.parametrize(
    ("title", "text", "direction"),
    [
        ("Linux 7.0 is out", "", "tech"),
        ("", "Поставил LINUX на старую железку", "tech"),
        ("Лучшие игры года", "", "games"),
        ("Что не так с играми", "", "games"),
        ("Gaming on a train", "", "games"),
        ("Пошлины на автомобильные запчасти", "", "auto"),
        ("Used cars get cheaper", "", "auto"),
        ("Toyota’s plans", "", "auto"),
        ("Спор об искусственном интеллекте", "", "tech"),
        ("Машина вылетела с трассы", "Бензин вытек.", "auto"),
        ("Олимпийским играм быть", "", None),
        ("Тигры и львы: автор о каске", "", None),
        ("A scar on the carpet", "", None),
        ("Новая дорога", "", None),
        ("Выборы", "Депутаты спорили весь день. " * 70 + "Один достал смартфон.", None),
    ],
)
def test_keywords_match_whole_words_in_any_form(title, text, direction):
    decided = decide_by_rules(RULES, Post(BLOG, title, text))
    assert (decided and (decided.direction, decided.method)) == (direction and (direction, "keywords"))


@pytest.mark.parametrize(
    ("source", "direction"),
    [
        (BLOG._replace(slug="lwn"), "tech"),
        (BLOG._replace(url="https://www.LWN.net/headlines/rss"), "tech"),
        (BLOG._replace(slug="lwn", direction="auto"), "auto"),
    ],
)
def test_a_source_rule_beats_keywords(source, direction):
    decided = decide_by_rules(RULES, Post(source, "Лучшие игры года", ""))
    assert (decided.direction, decided.method, decided.relevance) == (direction, "source-rule", 1)


def test_relevance_follows_the_evidence_and_interest_the_direction_and_length():
    def decide(title, text=""):
        return decide_by_rules(RULES, Post(BLOG, title, text))

    mixed, single, plain = map(decide, ("Toyota and Linux", "Toyota", "Toyota sedan"))
    assert 0 < mixed.relevance < single.relevance < plain.relevance < 1
    assert decide("Linux").interest < single.interest < decide("Toyota", "word " * 400).interest == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_the_operators_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "rules.toml"
    path.write_text(OWN_RULES, encoding=encoding, newline="\r\n")
    rules = load_rules(path)
    assert rules.direction_by_source == {"meteo": "weather"}
    for title in ("Дождям конец", "Снегопадище", "Two heat waves"):
        assert rules.dictionary.match(title, "").direction == "weather"
    assert rules.dictionary.match("Linux heat", "") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing required field `directions`"),
        ("[directions.a]\nkeywords = linux", "line 2"),
        ("[directions.a]\nkeyword = 'x'", r"in \[directions.a\], .*unknown field `keyword`"),
        ("[directions.a]\ninterest = 5", "<= 1.0 - at `interest`"),
        ("[directions.'Авто']", "'Авто' cannot name a direction"),
        ("[directions.a]\n[sources]\nlwn = 'tech'", "'lwn' has the direction 'tech'; use a, other"),
        ("[directions.a]\n[sources]\nlwn.net = 'a'", "in quotes"),
        ("[directions.a]\nhints = 'a*'", "may only end"),
        ("[directions.a]\nkeywords = '+++'", "no letter"),
        ("[directions.a]\nkeywords = 'игра'\n[directions.b]\nhints = 'игры'", "'игра' in a and 'игры' in b"),
        pytest.param("#" * 2**21, "over 1,048,576 bytes", id="huge"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        load_rules(tmp_path / "rules.toml")


def test_a_summary_is_the_opening_sentences():
    sentence = "Об этом сказал в г. Минск директор завода А. Петров."
    summary = extract_summary("Заголовок", "Заголовок\n" + f"{sentence}\n" * 20)
    assert summary == " ".join([sentence] * 7)
    assert extract_summary("Only a title", " ") == "Only a title"
    for endless in ("word " * 500, "x" * 5000):
        summary = extract_summary("", endless)
        assert (summary[-1], len(summary) <= MAX_SUMMARY_CHARACTERS) == ("…", True)
