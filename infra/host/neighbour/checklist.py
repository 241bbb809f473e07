"""Writes the inventory as a Markdown checklist, and reads each line's box and key back."""

import re
from pathlib import Path

from infra.host.files import format_size
from infra.host.neighbour.tenants import Inventory, InventoryItem, Tenant
from resources.errors import OperatorError, UsageError
from resources.files.disk import MB
from resources.files.text import RUSSIAN, UnreadableFile, decode_text

MAX_BYTES = 5 * MB
HEADING = """# What runs on this server

To move a compose project away, check each of its lines and tick it with an x.
Mark a volume, a folder or a file with a minus to leave it behind. Keep the key in front of each line.
"""
# People tick with a Latin or Cyrillic x, a check mark or a plus, and their editors turn hyphens into dashes.
_TICKS, _DASHES = "xх×✓✔☑vy+", "-–—−"
_LINE = re.compile(r"\[(?P<mark>[^\[\]]{0,8})\]\W{0,8}?#(?P<key>[0-9a-f]{12})\b", re.IGNORECASE)

# Each line's key maps to True (move it), False (leave it behind) or None (not answered).
Marks = dict[str, bool | None]


def render_checklist(inventory: Inventory) -> str:
    lines = [*HEADING.splitlines(), *(f"Warning: {each}" for each in inventory.warnings)]
    for tenant in (each for each in inventory.tenants if each.items):
        lines += ["", f"## {tenant.name}: {_ownership(tenant)}", ""]
        is_movable = tenant.project is not None and not tenant.is_ours
        for item in tenant.items:
            lines.append(
                f"- [ ] #{tenant.item_key(item)} {_describe(item)}" if is_movable else f"- {_describe(item)}"
            )
    # A name with a line break must not become a line of its own.
    return "".join("".join(each if each.isprintable() else "?" for each in line) + "\n" for line in lines)


def _ownership(tenant: Tenant) -> str:
    if tenant.is_ours:
        return f"ours, as {tenant.why_ours}"
    return "NOT OURS" if any(item.kind == "container" for item in tenant.items) else "no known owner"


def _describe(item: InventoryItem) -> str:
    notes = [
        item.detail,
        item.size_bytes is not None and format_size(item.size_bytes),
        item.shared_with and f"SHARED with {', '.join(item.shared_with)}",
        item.fault and f"CANNOT BE ARCHIVED: {item.fault}",
    ]
    said = "; ".join(note for note in notes if isinstance(note, str) and note)
    return f"{item.kind} {item.name}" + (f" ({said})" if said else "")


def read_marks(path: Path) -> Marks:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is over {MAX_BYTES // MB} MB, too large for a checklist.")
    try:
        text = decode_text(data, RUSSIAN)
    except UnreadableFile:
        raise UsageError(f"Cannot read {path} as text; save it as UTF-8.") from None
    marks: Marks = {}
    for number, line in enumerate(text.replace("\\", "").splitlines(), 1):
        if found := _LINE.search(line):
            mark, key = found["mark"].strip().lower(), found["key"].lower()
            if len(mark) > 1 or mark not in _TICKS + _DASHES:
                raise UsageError(f"{path}, line {number}: [{mark}] is neither [x], [-] nor [ ].")
            answer = mark in _TICKS if mark else None
            if marks.setdefault(key, answer) != answer:
                raise UsageError(f"{path}, line {number}: #{key} is there twice, with different marks.")
    if not marks:
        raise UsageError(f"{path} has no line to tick. `tazzz host inventory` writes the checklist.")
    return marks


def confirmed_items(tenant: Tenant, marks: Marks) -> tuple[list[InventoryItem], list[InventoryItem]]:
    """Returns the items to move and those to leave, if the checklist answers exactly what the host has."""
    items = {tenant.item_key(item): item for item in tenant.items}
    if new := [item for key, item in items.items() if key not in marks]:
        raise OperatorError(f"The checklist is outdated: it lacks {_name_some(new)}. Take a new inventory.")
    if gone := [key for key in marks if key.startswith(tenant.key) and key not in items]:
        raise OperatorError(
            f"The checklist is outdated: #{gone[0]} is not here any more. Take a new inventory."
        )
    can_stay = {key: bool(item.path or item.fault) for key, item in items.items()}
    if unanswered := [
        item for key, item in items.items() if not marks[key] and not (marks[key] is False and can_stay[key])
    ]:
        raise OperatorError(f"The checklist is not confirmed: tick {_name_some(unanswered)}.")
    moved = [item for key, item in items.items() if marks[key]]
    left = [item for key, item in items.items() if not marks[key]]
    return moved, left


def _name_some(items: list[InventoryItem]) -> str:
    more = f" and {len(items) - 3} more" if len(items) > 3 else ""
    return ", ".join(f"{item.kind} {item.name}" for item in items[:3]) + more
