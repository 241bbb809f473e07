"""The inventory as a Markdown checklist. Only each line's box and key are read back."""

import re
from pathlib import Path

from infra.host.neighbour.tenants import Inventory, Item, Tenant
from infra.host.neighbour.trees import show_size
from resources.errors import OperatorError, UsageError
from tazzz_assets.ingest.files.encoding import decode_text

MAX_BYTES = 5 * 2**20
HEADING = """# What runs on this server

To move a compose project away, check each of its lines and tick it with an x.
Mark a volume, a folder or a file with a minus to leave it behind. Keep the key in front of each line.
"""
# Latin and Cyrillic x, ticks and a plus; hyphens and dashes.
_TICKS, _DASHES = "xх×✓✔☑vy+", "-–—−"
_LINE = re.compile(r"\[(?P<mark>[^\[\]]{0,8})\]\W{0,8}?#(?P<key>[0-9a-f]{12})\b", re.IGNORECASE)

# By key: True to move, False to leave behind, None if not answered.
Marks = dict[str, bool | None]


def render(inventory: Inventory) -> str:
    lines = [*HEADING.splitlines(), *(f"Warning: {each}" for each in inventory.warnings)]
    for tenant in (each for each in inventory.tenants if each.items):
        has_containers = any(item.kind == "container" for item in tenant.items)
        flag = (
            f"ours, as {tenant.why_ours}"
            if tenant.is_ours
            else "NOT OURS"
            if has_containers
            else "no known owner"
        )
        lines += ["", f"## {tenant.name}: {flag}", ""]
        is_movable = tenant.project is not None and not tenant.is_ours
        for item in tenant.items:
            lines.append(
                f"- [ ] #{tenant.item_key(item)} {describe(item)}" if is_movable else f"- {describe(item)}"
            )
    # A name with a line break must not become a line of its own.
    return "".join("".join(each if each.isprintable() else "?" for each in line) + "\n" for line in lines)


def describe(item: Item) -> str:
    notes = [
        item.detail,
        item.size_bytes is not None and show_size(item.size_bytes),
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
        raise UsageError(f"{path} is over {MAX_BYTES // 2**20} MB, too large for a checklist.")
    marks: Marks = {}
    for number, line in enumerate(decode_text(data).replace("\\", "").splitlines(), 1):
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


def confirmed_items(tenant: Tenant, marks: Marks) -> tuple[list[Item], list[Item]]:
    """Those to move and those to leave, if the checklist answers exactly what is on the host now."""
    items = {tenant.item_key(item): item for item in tenant.items}
    if new := [item for key, item in items.items() if key not in marks]:
        raise OperatorError(f"The checklist is outdated: it lacks {_some(new)}. Take a new inventory.")
    if gone := [key for key in marks if key.startswith(tenant.key) and key not in items]:
        raise OperatorError(
            f"The checklist is outdated: #{gone[0]} is not here any more. Take a new inventory."
        )
    can_stay = {key: bool(item.path or item.fault) for key, item in items.items()}
    if unanswered := [
        item for key, item in items.items() if not marks[key] and not (marks[key] is False and can_stay[key])
    ]:
        raise OperatorError(f"The checklist is not confirmed: tick {_some(unanswered)}.")
    return [item for key, item in items.items() if marks[key]], [
        item for key, item in items.items() if not marks[key]
    ]


def _some(items: list[Item]) -> str:
    more = f" and {len(items) - 3} more" if len(items) > 3 else ""
    return ", ".join(f"{item.kind} {item.name}" for item in items[:3]) + more
