"""The README, the changelog and the pages under docs/, parsed."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from redis_servers import ROOT

README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@dataclass
class Fence:
    language: str
    file: str | None
    text: str
    first_line: int


def page_name(page: Path) -> str:
    return str(page.relative_to(ROOT))


def tokens(page: Path) -> list[Token]:
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def fences(page: Path) -> list[Fence]:
    found = []
    for token in tokens(page):
        if token.type == "fence":
            language, _, file = token.info.partition(" file=")
            found.append(Fence(language, file or None, token.content, token.map[0] + 2))
    return found


def links(page: Path) -> list[str]:
    """The targets of the page's links and images."""
    inline = [child for token in tokens(page) for child in token.children or []]
    return [target for one in inline if (target := one.attrGet("href") or one.attrGet("src"))]


def anchors(page: Path) -> set[str]:
    """The ids that GitHub gives the page's headings."""
    parsed = tokens(page)
    titles = [parsed[at + 1] for at, token in enumerate(parsed) if token.type == "heading_open"]
    texts = ["".join(child.content for child in title.children) for title in titles]
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}
