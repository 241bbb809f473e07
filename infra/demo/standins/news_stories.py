"""Invented news, in Russian and English. A story follows from its number alone."""

import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

FIRST_STORY_AT = datetime(2024, 1, 1, tzinfo=UTC)
STORY_INTERVAL = timedelta(minutes=2)


class Topic(NamedTuple):
    subjects: tuple[str, ...]
    events: tuple[str, ...]  # With a place for the subject and for a number.
    details: tuple[str, ...]


class Story(NamedTuple):
    number: int
    published_at: datetime
    title: str
    paragraphs: list[str]


TOPICS = {
    "cars": Topic(
        ("Кроссовер «Таймыр»", "Седан «Ладога»", "Электромобиль «Искра-Е»", "Пикап «Онега»"),
        (
            "{} подешевел у дилеров на {} тысяч рублей",
            "{} получил новый двигатель и {} опций на выбор",
            "{} разошёлся тиражом {} тысяч автомобилей",
        ),
        (
            "Первые автомобили появятся в салонах весной, а заказы начнут принимать уже на следующей неделе.",
            "Подвеску перенастроили для плохих дорог, и клиренс вырос на полтора сантиметра.",
            "На вторичном рынке машины с пробегом до ста тысяч километров продаются за три недели.",
            "Коробка передач осталась прежней, но расход топлива в городе снизился почти на литр.",
            "Гарантия на кузов составит семь лет, если проходить обслуживание у официального дилера.",
        ),
    ),
    "tech": Topic(
        ("The Heron laptop", "The Quill smartphone", "The Basalt server", "The Wren router"),
        (
            "{} gains Linux support after {} kernel patches",
            "{} gets a processor that is {} percent faster",
            "{} has {} security flaws fixed in new firmware",
        ),
        (
            "The update is open source, and packages for the larger distributions should follow within days.",
            "Developers say that most of the gain comes from a rewritten driver, not from the chip itself.",
            "Early testers measured lower power draw at idle and no change in memory use under load.",
            "Older hardware will receive the same software next quarter, without the new encryption engine.",
            "The maker has promised five years of updates and has published the schematics of the board.",
        ),
    ),
    "games": Topic(
        ("Lantern Keep", "Salt and Sails", "Moth Kingdom", "Orbit Farmers"),
        (
            "{} adds {} quests in a free game expansion",
            "{} comes to consoles with {} multiplayer maps",
            "{} tops the Steam chart with {} thousand players",
        ),
        (
            "The studio says that saved games carry over and that the campaign can be played in co-op.",
            "Players who found the final boss too hard can now choose from three levels of difficulty.",
            "A speedrunner finished the new chapter in nineteen minutes on the evening of its release.",
            "The patch notes run to eleven pages, most of them about the balance of ranged weapons.",
            "A demo of the sequel is planned for the autumn, first on PC and later on handhelds.",
        ),
    ),
    "city": Topic(
        ("В Заречном районе", "На Липовой набережной", "У старого вокзала", "В Северном парке"),
        ("{} высадят {} клёнов", "{} откроется ярмарка на {} прилавков", "{} поставят {} новых скамеек"),
        (
            "Работы начнутся после праздников и, как обещают в управе, закончатся до первых холодов.",
            "Место выбрали сами жители: за него отдали больше половины голосов на весеннем собрании.",
            "По выходным там будет выступать духовой оркестр, а для детей устроят мастерскую.",
            "Если погода не подведёт, на открытие ждут гостей из соседних городов и посёлков.",
            "Библиотека по соседству обещает продлить часы работы и вынести книги на улицу.",
        ),
    ),
}


def newest_number(now: datetime) -> int:
    return (now - FIRST_STORY_AT) // STORY_INTERVAL


def story(topic: str, number: int) -> Story:
    chance, parts = random.Random(f"{topic} {number}"), TOPICS[topic]
    title = chance.choice(parts.events).format(chance.choice(parts.subjects), 5 * chance.randint(2, 18))
    return Story(number, FIRST_STORY_AT + number * STORY_INTERVAL, title, chance.sample(parts.details, 4))
