"""Links within the project lead somewhere, and the indexes lead to every page."""

from urllib.parse import unquote, urlsplit

import pytest

from manual_pages import PAGES, README, anchors, links, page_name


def local_links(page):
    """Each link as written, with the file and the anchor that it names."""
    for link in links(page):
        url = urlsplit(link)
        if not url.scheme:
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            yield link, target, unquote(url.fragment)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_and_anchors_exist(page):
    dead = [
        link
        for link, target, anchor in local_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert dead == []


def test_the_indexes_lead_from_the_readme_to_every_page():
    """An index is a README.md under docs/. A link in the text of another page is not enough."""
    reached, indexes = {README}, [README]
    while indexes:
        linked = {target for _, target, _ in local_links(indexes.pop())}
        new = linked.intersection(PAGES) - reached
        reached |= new
        indexes += [page for page in new if page.name == "README.md"]
    assert [page_name(page) for page in PAGES if page not in reached] == []
