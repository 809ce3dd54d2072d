"""The manual's links lead somewhere, and its indexes are whole."""

import re

import pytest
from blocks import FENCE, ROOT, pages


def prose_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links_of(page):
    """The files of the project that a page links to, each with its anchor."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", pages(), ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path), f"{path.name} has no heading for #{anchor}"


@pytest.mark.parametrize(
    ("folder", "endings"), [("docs", {".md"}), ("examples", {".lpy", ".cpp", ".py", ".c", ".f90", ".floopy"})]
)
def test_an_index_lists_its_folder(folder, endings):
    index = ROOT / folder / "README.md"
    files = {file for file in index.parent.iterdir() if file.suffix in endings}
    assert files - {index} - {path for path, _ in links_of(index)} == set()
