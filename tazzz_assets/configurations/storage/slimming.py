"""From a row's texts to its slim form and archive entry, if the oracle finds that no consumer can tell."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from resources.db.connections import Connection
from tazzz_assets.configurations import consumers
from tazzz_assets.configurations.storage import archive
from tazzz_assets.configurations.storage.dictionaries import newest_dictionary
from tazzz_assets.configurations.storage.forms import SheetValues, parse_texts
from tazzz_assets.configurations.storage.keys import read_whitelist, unknown_paths
from tazzz_assets.configurations.storage.reading import decode_slim
from tazzz_assets.configurations.storage.rows import Row, SlimForm
from tazzz_assets.enrichment.operator_glossary import current_glossary

SLIM_LEVEL = 12
ARCHIVE_LEVEL = 6
# Marks a slim form that an earlier whitelist cut, and that cannot be cut again without the archive.
UNKNOWN_WHITELIST = 0


class Verdict(NamedTuple):
    form: SlimForm | None
    fault: str = ""  # Why there is no form.
    is_malformed: bool = False
    unknown_paths: Sequence[str] = ()


def encode_slim(values: SheetValues) -> bytes:
    """Each car's cells come in another order, so sorting halves the frame."""
    return msgspec.json.encode(values, order="sorted")


class Slimmer:
    """Reads the database only when it is made; threads may share it."""

    def __init__(self, conn: Connection) -> None:
        self.whitelist = read_whitelist(conn)
        self.slim_dictionary = newest_dictionary(conn, "slim")
        self.archive_dictionary = newest_dictionary(conn, "archive")
        self._glossary = current_glossary(conn)

    def slim(self, row: Row, beneath: SheetValues) -> Verdict:
        """A column without text keeps its value in `beneath`, uncut: that may be the only copy."""
        before, malformed = parse_texts(row.texts, beneath)
        if malformed:
            causes = "; ".join(f"{column}: {cause}" for column, cause in malformed.items())
            return Verdict(None, causes, is_malformed=True)
        paths = unknown_paths(before)
        try:
            frame = self._frame(row, before)
            after = decode_slim(
                frame, self.slim_dictionary.dictionary, defers_copies=True
            )  # As the API does.
            fault = self._difference(before, after)
        except consumers.BadSheet as error:
            fault = f"it is not a sheet: {error}"
        except Exception as error:  # All of this is pure, so the cause is this sheet and never an outage.
            fault = f"{type(error).__name__}: {error}"
        return (
            Verdict(None, fault, False, paths) if fault else Verdict(self._form(row, frame), "", False, paths)
        )

    def _frame(self, row: Row, before: SheetValues) -> bytes:
        choices = zip(row.texts, before, self.whitelist.cut(before), strict=True)
        kept = SheetValues(*(whole if text is None else cut for text, whole, cut in choices))
        return self.slim_dictionary.dictionary.compress(encode_slim(kept), SLIM_LEVEL)

    def _difference(self, before: SheetValues, after: SheetValues) -> str:
        if self._served(before) != self._served(after):
            return "the served sheet would differ"
        if consumers.engine_figures(before.config) != consumers.engine_figures(after.config):
            return "its cars would get another power or displacement"
        return ""

    def _served(self, values: SheetValues) -> bytes:
        return consumers.served_sheet(*values, self._glossary)

    def _form(self, row: Row, frame: bytes) -> SlimForm:
        entry, originals = None, row.live_originals
        is_all_cut = not any(originals) or row.slim_whitelist == self.whitelist.fingerprint
        if any(text is not None for text in row.texts):
            packed = archive.pack(row.texts)
            digest, dictionary, _ = self.archive_dictionary
            entry = archive.Entry(
                archive.digest_of(packed), digest, dictionary.compress(packed, ARCHIVE_LEVEL)
            )
            originals = [
                old if text is None else entry.digest for old, text in zip(originals, row.texts, strict=True)
            ]
        whitelist = self.whitelist.fingerprint if is_all_cut else UNKNOWN_WHITELIST
        return SlimForm(frame, self.slim_dictionary.digest, whitelist, originals, entry)
