"""Each command has a page with the same template, which agrees with the server's COMMAND DOCS."""

import re

import pytest

from manual_pages import DOCS, fences, links
from transcripts import steps

FOLDER = DOCS / "reference/commands"
INDEX = FOLDER / "README.md"
SHARED_PAGES = [
    FOLDER / f"{name}.md"
    for name in (
        "cost",
        "details",
        "errors",
        "event-options",
        "list-options",
        "reading-one-shard",
        "replies",
    )
]
COMMAND_PAGES = {
    f"HOT.{page.stem.upper()}": page
    for page in sorted(FOLDER.iterdir())
    if page not in (INDEX, *SHARED_PAGES)
}
TEMPLATE = ["Syntax", "Cost", "Description", "Arguments", "Reply", "Errors", "Example"]


@pytest.fixture
def command_docs(server):
    with server.client(protocol=3, decode_responses=True) as client:
        everything = client.execute_command("COMMAND DOCS")
    return {name.upper(): docs for name, docs in everything.items() if docs.get("module") == "hot"}


def section(page, heading):
    """The text under a second-level heading."""
    return page.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0].strip()


def is_internal(docs):
    return docs["summary"].startswith("Internal:")


def unwrapped(text):
    return " ".join(text.split())


def syntax(argument):
    """An argument of COMMAND DOCS, in the notation of Redis's own reference."""
    flags = argument.get("flags", [])
    token = [argument["token"]] if "token" in argument else []
    parts = [syntax(part) for part in argument.get("arguments", [])]
    body = {"pure-token": [], "block": parts, "oneof": [" | ".join(parts)]}.get(
        argument["type"], [argument["name"]]
    )
    text = " ".join(token + body)
    if "multiple" in flags:
        repeated = text if "multiple_token" in flags else " ".join(body)
        text = f"{text} [{repeated} ...]"
    return f"[{text}]" if "optional" in flags else text


def test_each_public_command_has_a_page_and_no_other_does(command_docs):
    public = [name for name, docs in command_docs.items() if not is_internal(docs)]
    assert sorted(COMMAND_PAGES) == sorted(public)


def test_the_index_names_the_internal_commands(command_docs):
    internal = [name for name, docs in command_docs.items() if is_internal(docs)]
    named = re.findall(r"`(HOT\.\w+)`", section(INDEX, "Internal commands"))
    assert sorted(named) == sorted(internal)


def test_syntax_is_the_servers(command_docs):
    list_options = unwrapped(fences(FOLDER / "list-options.md")[0].text)
    printed, served = {}, {}
    for name, page in COMMAND_PAGES.items():
        printed[name] = unwrapped(section(page, "Syntax"))
        arguments = " ".join(map(syntax, command_docs[name]["arguments"]))
        served[name] = f"```text {name} {arguments.replace(list_options, '[list options]')} ```"
    assert printed == served


def test_cost_is_the_servers(command_docs):
    printed = {name: section(page, "Cost").splitlines()[0] for name, page in COMMAND_PAGES.items()}
    assert printed == {name: command_docs[name]["complexity"] + "." for name in COMMAND_PAGES}


@pytest.mark.parametrize("name", COMMAND_PAGES)
def test_the_page_follows_the_template(name):
    page = COMMAND_PAGES[name]
    headings = re.findall(r"^##? .*", page.read_text(), re.MULTILINE)
    assert headings == [f"# {name}", *(f"## {heading}" for heading in TEMPLATE)]
    assert [heading for heading in TEMPLATE if not section(page, heading)] == []


@pytest.mark.parametrize("name", COMMAND_PAGES)
def test_the_example_uses_the_command(name):
    page = COMMAND_PAGES[name]
    example = section(page, "Example")
    transcripts = [one for one in fences(page) if one.language == "redis" and one.text in example]
    assert any(name in step.command.split() for one in transcripts for step in steps(one))


@pytest.mark.parametrize("name", COMMAND_PAGES)
def test_the_command_has_an_entry_in_the_index(name):
    assert f"\n| [`{name}`]({COMMAND_PAGES[name].name}) | " in INDEX.read_text()


def test_the_index_links_to_the_shared_pages():
    assert {page.name for page in SHARED_PAGES} <= set(links(INDEX))
