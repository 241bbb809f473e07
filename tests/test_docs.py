import re
from pathlib import Path

from api.schemas import CarInFull
from tazzz_assets.catalog.filters import FILTERS
from tazzz_assets.catalog.sorts import Sort

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *ROOT.glob("docs/**/*.md"),
    *ROOT.glob("tazzz_assets/**/*.md"),
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert not broken


def test_the_readme_names_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_api_page_lists_every_field_of_the_card():
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in CarInFull.__struct_fields__ if f"`{name}`" not in page] == []


def test_the_api_page_lists_every_filter_and_sort():
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in (*FILTERS, *Sort) if f"`{name}`" not in page] == []
