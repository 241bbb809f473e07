"""The splitter of KB Chachacha's search titles, which run make, model and trim together."""

import re

from tazzz_assets.listings.errors import BadListing

_MAX_TITLE_LENGTH = 300

# Words that cannot end a model's name.
_LEADING = re.compile(
    r"(?i)(?:디|더)?(?:올|베리)?뉴?|넥스트|더넥스트|뷰티풀|어메이징|the|all|(?:all-)?new|grand|model"
    r"|그랜드|그랑|모델|플라잉|폴스타|기아|AMG|LF|YF|NF|EF|G4|718"
)
# Words that belong to the model when they follow its name at once.
_TRAILING = re.compile(
    "하이브리드|플러그인|일렉트릭|EV|스포츠|칸|크로스오버|크로스컨트리|올스페이스|그란쿠페|액티브|투어러"
    "|컨트리맨|클럽맨|이보크|벨라|에어|클래스|시리즈|GT|ix|[CRW]|[2-9]"
    # Generations and facelifts. A Mercedes chassis code (C118) never ends in 0, as its trims do (C200).
    r"|\d{1,2}세대|[CHRVWX]\d\d[1-9]b?|AD|DH|DM|HD|HG|IG|MD|TG|TM|XD|XG|MQ4|NX4|CN7|DN8|GN7"
    "|더 ?(?:볼드|프라임|마스터|브릴리언트)|디 ?엣지|뉴 ?라이즈|프리미어|마이스터|네오|노바|아머"
)
_TWO_WORD_NAMES = re.compile("(?<= )(더|디|뉴) (?=볼드|프라임|마스터|브릴리언트|엣지|라이즈)")
_ENGINE_SIZE = re.compile(r"\d\.\d")
_CODE_IN_BRACKETS = re.compile(r"\([A-Z0-9]{1,6}\)$")


def split_title(title: str) -> tuple[str, str, str | None]:
    """Returns the make, the model and the trim of `기아 더 뉴 카니발 9인승 2.2 디젤 노블레스`."""
    if len(title) > _MAX_TITLE_LENGTH:
        raise BadListing(f"the title is longer than {_MAX_TITLE_LENGTH} characters")
    # A no-break space keeps 디 엣지 in one piece.
    make, *words = _TWO_WORD_NAMES.sub("\\1\xa0", title).split(" ")
    if not words:
        raise BadListing(f"the title {title!r} does not name a make and a model")
    words = [word.replace("\xa0", " ") for word in words]
    end = _model_length(words)
    return make, " ".join(words[:end]), " ".join(words[end:]) or None


def _model_length(words: list[str]) -> int:
    for index, word in enumerate(words):
        if _ENGINE_SIZE.search(word):
            break
        if _CODE_IN_BRACKETS.search(word):
            return index + 1
    end = 1
    while end < len(words) and _LEADING.fullmatch(words[end - 1]):
        end += 1
    while end < len(words) and _TRAILING.fullmatch(words[end]):
        end += 1
    return end
