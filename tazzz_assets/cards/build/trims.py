"""A trim in a dealer's words: its name, then the Russian notes, and nothing that the summary says."""

import re
from typing import NamedTuple

from tazzz_assets.listings.codes import BodyClass, Drive, Fuel, Gearbox, HybridKind
from tazzz_assets.listings.model import Car

FACELIFT = "рестайлинг"
FACELIFT_WORD = re.compile(rf"(?:\d-й )?(?<!\w){FACELIFT}(?!\w)", re.IGNORECASE)


class Summarised(NamedTuple):
    """The facts that a card shows beside its subtitle."""

    fuel: Fuel | None
    hybrid_kind: HybridKind | None
    gearbox: Gearbox | None
    drive: Drive | None
    body_class: BodyClass | None
    has_size: bool
    has_power: bool

    @classmethod
    def of(cls, car: Car) -> "Summarised":
        has_size, has_power = bool(car.displacement_cc), bool(car.power_hp)
        return cls(car.fuel, car.hybrid_kind, car.gearbox, car.drive, car.body_class, has_size, has_power)


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\s(])(?:{pattern})(?![^\s),])")


# Drom spells AT with a Cyrillic letter.
_GEARBOX = _words(
    r"(?:\d-ступенчатая )?[АМ]КПП|\d?(?:[AА]?[MМ]|[AА])[TТ]|автомат|механика|робот|вариатор|Automatic"
)
# A maker's name for a gearbox tells more than "автомат", so it stays unless the summary contradicts it.
_NAMED_GEARBOXES = (
    (_words(r"DSG|W?DCT|EDC|PDK|S tronic"), (Gearbox.ROBOT, Gearbox.AUTOMATIC)),
    (_words(r"(?:[ES]-)?CVT"), (Gearbox.CVT, Gearbox.AUTOMATIC)),
    (_words(r"Steptronic|[Tt]iptronic|EAT\d"), (Gearbox.AUTOMATIC,)),
)
_FUEL = _words(r"бензин|дизель|электро|водород|Gasoline")
_HYBRID_KIND = _words(r"(?:подключаемый|мягкий|последовательный) гибрид|PHEV|Plug-in Hybrid|Mild Hybrid")
_HYBRID = _words(r"(?<!ый )(?<!ий )гибрид|HEV")
_DRIVE = _words(r"(?:(?:постоянный |подключаемый )?полный|передний|задний) привод|2WD")
_ALL_WHEELS = _words(r"[4A]WD")
# Chinese has one word for a liftback and a hatchback.
_LIFTBACK = _words("лифтбек")
_POWER = _words(r"\d{2,3}(?:PS|H[Pp]|kW)")
_ENGINE_CODE = _words(r"GW\d[\w.]+|HFC\d[\w-]+|\dD\d(?:/\dD\d)?|D[KF]\d\d|QR25")
_SIZE_ALONE = re.compile(r"\d\.\d")

_RESPELLINGS = [
    (_words(pattern), spelling)
    for pattern, spelling in (
        (r"[DGLRS]?(\d\.\d)L?", r"\1"),
        (r"(\d\.\d) турбо", r"\1T"),
        (r"турбо", "Turbo"),
        (r"(\d{3})T(?:URBO|urbo)", r"\1 Turbo"),
        (r"([sx]Drive) (\d\dL?[die])", r"\1\2"),
        (r"([A-Za-z]+) \+$", r"\1+"),
        (r"(\d{3})(Pro|Max)", r"\1 \2"),
        (r"\(e-VGT\) (\d\.\d)", r"\1 e-VGT"),
        (r"eDrive (\d\d)(?: (L))?", r"eDrive\1\2"),
        (r"EV (EV\d+)", r"\1"),
        (r"((?:\d+ Years|(?:\d )?Million) Edition) (.+)", r"\2 \1"),
        (r"M16", "1.6"),
        (r"R- Line", "R-Line"),
        (r"\((e-VGT|HTRAC|\d\.\dT)\)", r"\1"),
        (r"купе SUV", "купе"),
    )
]
_SHOUTED = re.compile(r"(?<!\w)(?!HTRAC)(?:[A-Z]{5,}|ONE|PRO|PLUS|MAX|COOL|PURE|LINE|JOHN|HIGH)(?!\w)")
_LATIN_NOTES = [
    (_words(pattern), note)
    for pattern, note in (
        (r"(\d{2,4})(?:km|KM)", "запас хода {} км"),
        (r"(\d+(?:\.\d+)?)kWh", "{} кВт·ч"),
        (r"(\d{2,3})kW", "{} кВт"),
        (r"(\d{2,3})(?:PS|H[Pp])", "{} л.с."),
        (r"(Kasten)", "фургон"),
        (r"(T-Modell|Turnier)", "универсал"),
    )
]

_WORD = r"[а-яё][а-яё·.-]*"
_ADJECTIVE = r"(?:\d+-)?[а-яё]+(?:ая|яя|ый|ий|ой|ое|ые|ых)"
# One of the glossary's Russian phrases, which are in lower case.
_NOTE = re.compile(
    r"(?<![^\s(])(?:"
    r"\d[\d.]* (?:кВт·ч|кВт|км|л\. ?с\.|дюйм\.)"
    r"|батарея \w+|для (?:[А-ЯЁ]\w+ ?)+|распознавание лица|такси и прокат"
    rf"|(?:(?:с|для|из|один|два|три) )?(?:{_ADJECTIVE} (?=[а-яё]))*(?:запас хода|{_WORD})"
    r")"
)
_COUNT = _words(r"\d\d?(?:[/+] ?\d\d?)*/? (?:мест|места|двери|дверей)|\d(?:\.\d+)? т")
_LEFTOVERS = re.compile(r"\(\s*\)|(?<!\S)(?:[-,/](?!\S)|·)")


def dealers_trim(trim: str, model: str, is_translated: bool, summarised: Summarised) -> str:
    """Returns the trim as a subtitle shows it. A seller's own Russian keeps its order."""
    text, facelifts = FACELIFT_WORD.subn("", trim)
    text = " ".join(_without_summarised(text, summarised).split())
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    text = _SHOUTED.sub(lambda word: word[0].capitalize(), _ENGINE_CODE.sub("", text))

    notes: list[str] = []
    if is_translated:
        for pattern in (_COUNT, _NOTE):
            notes = pattern.findall(text) + notes
            text = pattern.sub("", text)
    for pattern, note in _LATIN_NOTES:
        notes += [note.format(figure.replace(".", ",")) for figure in pattern.findall(text)]
        text = pattern.sub("", text)
    if "Coupe" in f"{model} {text}":
        notes = [note for note in notes if "купе" not in note]

    name = _without_repeats(_LEFTOVERS.sub("", text))
    if summarised.has_size and _SIZE_ALONE.fullmatch(name):
        name = ""
    parts = (name, *(note.replace("/ ", "/") for note in notes), FACELIFT if facelifts else "")
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _without_summarised(text: str, summarised: Summarised) -> str:
    """Drops the words that the summary repeats or contradicts."""
    gearbox, drive = summarised.gearbox, summarised.drive
    said = (
        (_GEARBOX, gearbox),
        *((pattern, gearbox and gearbox not in fitting) for pattern, fitting in _NAMED_GEARBOXES),
        (_HYBRID_KIND, summarised.hybrid_kind),
        (_HYBRID, summarised.hybrid_kind or summarised.fuel is Fuel.HYBRID),
        (_FUEL, summarised.fuel),
        (_DRIVE, drive),
        (_ALL_WHEELS, drive and drive is not Drive.ALL),
        (_LIFTBACK, summarised.body_class is BodyClass.HATCHBACK),
        (_POWER, summarised.has_power),
    )
    for pattern, is_said in said:
        if is_said:
            text = pattern.sub("", text)
    return text


def _without_repeats(name: str) -> str:
    """Drops a word that came before, as when two Chinese grades have one English name."""
    words: list[str] = []
    seen: set[str] = set()
    for word in name.split():
        may_recur = (len(word) < 3 or word.isdigit()) and [word] != words[-1:]
        if may_recur or word.lower() not in seen:
            words.append(word)
        seen.update((word.lower(), word.lower().rpartition("-")[2]))
    return " ".join(words).replace("( ", "(").replace(" )", ")").replace(" ,", ",").strip(" ,")
