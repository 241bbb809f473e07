"""The reader of a headline that the seller wrote: `Volkswagen Jetta VI 2.0 Highline Top Zustand!!!`.

A trim is the run of known words that follows the model. The first unknown word starts the advertising.
"""

import re
from typing import NamedTuple

from anyascii import anyascii

# The words that makers use in the names of their trims, in the makers' spelling. Model-labelled.
_ENGINES = """
Blue dCi, BlueEFFICIENCY, BlueHDi, BlueMotion, BlueMotion Technology, BlueTEC, BMT, Boosterjet, CDI, CDTI,
CGI, CRDi, D-4D, dCi, DIG-T, E-Tech, ECO-G, EcoBlue, EcoBoost, Ecotec, eHybrid, eTSI, FireFly, FSI, GDI,
HDi, HEV, Hybrid, Hybrid4, iV, JTDm, Kompressor, MHEV, Mild Hybrid, MPI, Multijet, PHEV, Plug-in Hybrid,
PureTech, Skyactiv-D, Skyactiv-G, T-GDI, TCe, TDCi, TDI, TFSI, TFSI e, TGI, THP, TSI, Turbo, Twin Spark,
TwinAir, V6, V8, V10, V12, VVT-i
"""
_DRIVETRAINS = """
2WD, 4Drive, 4MATIC, 4MOTION, 4WD, 4x4, 4xe, ALL4, AWD, CVT, DCT, DSG, EAT6, EAT8, EDC, FWD, PDK, Q4,
quattro, RWD, S tronic, sDrive, Steptronic, tiptronic, xDrive
"""
_BODIES = """
All-Terrain, allroad, Allspace, Alltrack, Avant, Cabrio, Cabriolet, Cargo, Clubman, Combi, Countryman,
Coupe, Cross, Cross Turismo, Gran Coupe, Kasten, Kombi, L1, L2, L3, Limousine, Maxi, Mixto, Multispace,
Roadster, Sedan, Shooting Brake, Sport Turismo, Sportback, Sports Tourer, Stepway, SW, T-Modell, Targa,
Touring, Touring Sports, Turnier, Variant
"""
_LINES = """
4S, Acenta, Active, Active Pack, Advanced, Advantage, Allure, Allure Pack, Ambiente, Ambition, AMG Line,
Attraction, Autobiography, Avantgarde, Black Edition, Business, Business Edition, Carrera, Carrera 4,
Carrera 4S, Carrera S, Classic, Clubsport, Comfort, Comfortline, Competition, Connect, Cooper, Cooper D,
Cooper S, Cooper SE, Core, Cosmo, Design, Dynamic, Easy, Edition, Elegance, Equilibre, Esprit Alpine,
Essence, Essential, Evolution, Exclusive, Exclusive-Line, Executive, Expression, Extreme, Feel, Feel Pack,
FR, Goal, GR Sport, GS, GS Line, GT, GT Line, GT Pack, GTD, GTE, GTI, GTS, GTX, Highline, Homura, HSE, Icon,
Iconic, Innovation, Inscription, Intens, JCW, Journey, Jam, L&K, La Prima, Laurin & Klement, Life, Limited,
Longitude, Lounge, Luxury, Luxury Line, M Sport, Match, Momentum, Monte Carlo, Move, N Line, N-Connecta,
PanAmericana, Performance, Platinum, Plus, Pop, Premium, Prestige, Prime, Pro, Progressive, Pure, R,
R-Design, R-Dynamic, R-Line, Reference, RS, S line, Scout, SE, Select, Selection, Shine, Spirit, Sport,
Sport Line, ST, ST-Line, ST-Line X, Style, Summit, Team D, Teamplayer, Techniq, Techno, Tekna, Titanium,
Titanium X, Tour, Trailhawk, Trend, Trendline, Ultimate, Uniq, United, Veloce, Vignale, Visia, Vision,
Vogue, VZ, Wildtrak, x-play, Xcellence, xLine, Xperience, Zen
"""

_TRIM_SPELLINGS = tuple(
    word.strip() for word in ",".join([_ENGINES, _DRIVETRAINS, _BODIES, _LINES]).split(",")
)

_MAX_HEADLINE_LENGTH = 200  # The site cuts a headline far sooner.
_UNLISTED = frozenset({"other", "andere", "altro", "sonstige"})
_TWO_WORD_MAKES = frozenset(
    {"alfaromeo", "astonmartin", "drmotor", "dsautomobiles", "landrover", "mercedesbenz", "rollsroyce"}
)
_TWO_WORD_MODELS = frozenset({"grandcalifornia", "rangerover", "yariscross"})
_MINI_BODIES = frozenset({"Clubman", "Countryman"})
_MAKE_NICKNAMES = frozenset({"mercedes", "vw"})
_GENERATIONS = frozenset({"II", "III", "IV", "VI", "VII", "VIII"})
# `2.0TDI` is two words and `xDrive30d` one; a hyphen parts words, so `S-Line` and `S line` are the same.
_WORD = re.compile(r"\d[.,]\d(?!\d)|\d\d(?=T[DF])|[^\W_]+(?:&[^\W_]+)?")
_LITRES = re.compile(r"[0-8][.,]\d")
_ENGINE_BADGE = re.compile(r"[2-7][05] (?=tf?si|tdi)|[sx]drive\d\d[die]? |[bdpt]\d(?:\d0)? ")
# Power (even without its unit), doors and gears have their own fields: they neither join a trim nor end it.
_NEUTRAL = re.compile(
    r"(?:(?:\d{2,3} ){0,2}\d{2,3} ?(?:kw ps|kwh?|ps|cv)|\d{1,2} ?(?:v|gang|p|porte|turer|sitzer)|\d{2,3}"
    r"|[dhilt]|opf|scr|s&s|cat|benzin|diesel|elektro|elektromotor"
    r"|aut|auto|autom|automatik|schaltgetriebe|\d?[am]t\d?) "
)
# BMW's `330` and Mercedes' `E 300` are filed as models, and the headline goes on with their letter.
_BADGE_MODEL = {
    "BMW": re.compile(r"M?\d{3}[die]?"),
    "Mercedes-Benz": re.compile(r"[A-Z]{1,3} \d{2,3}(?: AMG)?"),
}
_BADGE_LETTERS = frozenset({"d", "de", "e", "i"})


class HeadlineNames(NamedTuple):
    make: str | None
    model: str | None
    generation: str | None
    trim: str | None


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, anyascii(name).lower()))


_TRIM_WORDS = {_key(word): word for word in _TRIM_SPELLINGS}


def read_headline(make: str | None, model: str | None, headline: str) -> HeadlineNames:
    """Returns the names in a headline, also a make or model that the seller filed under "Other"."""
    words = [word for word in headline[:_MAX_HEADLINE_LENGTH].split() if _key(word) not in {"", *_UNLISTED}]
    if make is None or make.lower() in _UNLISTED:
        make = _first_name(words, _TWO_WORD_MAKES)
    repeats = {_key(word) for word in f"{make} {(make or '').replace('-', ' ')}".split()} | _MAKE_NICKNAMES
    while words and _key(words[0]) in repeats:
        del words[0]
    if model is None or model.lower() in _UNLISTED:
        model = _unlisted_model(words)
    if make is None or model is None:
        return HeadlineNames(make, model, None, None)

    repeats |= {_key(word) for word in _WORD.findall(model)} | {_key(model)}
    rest = _WORD.findall(" ".join(words))
    while rest and _key(rest[0]) in repeats:
        del rest[0]
    if _key("".join(rest[:2])) == _key(model):  # `RS 3`, filed as `RS3`.
        del rest[:2]
    trim = []
    if make in _BADGE_MODEL and (badge := _BADGE_MODEL[make].fullmatch(model)):
        letter = rest[0].removeprefix(badge[0].split()[-1]) if rest else ""
        if letter in _BADGE_LETTERS:
            del rest[0]
        else:
            letter = ""
        trim.append(f"{badge[0]}{'' if make == 'BMW' else ' '}{letter}".strip())
    generation = rest.pop(0) if rest and rest[0] in _GENERATIONS else None
    trim += _leading_trim_words(rest, repeats)
    return HeadlineNames(make, model, generation, " ".join(dict.fromkeys(trim)) or None)


def _first_name(words: list[str], two_word_names: frozenset[str]) -> str | None:
    is_two_words = _key("".join(words[:2])) in two_word_names
    return " ".join(words[: 2 if is_two_words else 1]) or None


def _unlisted_model(words: list[str]) -> str | None:
    if mini_body := _MINI_BODIES.intersection(words):  # `Cooper D Countryman`
        return min(mini_body)
    match words:
        case ["Serie", number, *_] if number[0].isdigit():
            return f"{number[0]} Series"
        case [letter, number, *_] if len(letter) == 1 and number.isdigit():
            return f"{letter} {number}"
        case [first, *_] if _LITRES.match(first):
            return None
    return _first_name(words, _TWO_WORD_MODELS)


def _leading_trim_words(words: list[str], repeats: set[str]) -> list[str]:
    trim = []
    while words:
        rest = anyascii(" ".join(words)).lower() + " "
        length = next((n for n in (3, 2, 1) if _key("".join(words[:n])) in _TRIM_WORDS), 0)
        if _key(words[0]) in repeats and length < 2:
            length = 1
        elif _LITRES.fullmatch(words[0]):
            trim.append(words[0].replace(",", "."))
            length = 1
        elif length:
            if _key("".join(words[length : length + 1])) in {"paket", "optik"}:
                break  # `S line Paket` is an accessory.
            trim.append(_TRIM_WORDS[_key("".join(words[:length]))])
        elif _ENGINE_BADGE.match(rest):
            trim.append(words[0].replace("drive", "Drive"))
            length = 1
        elif neutral := _NEUTRAL.match(rest):
            length = neutral[0].count(" ")
        else:
            break
        words = words[length:]
    return trim
