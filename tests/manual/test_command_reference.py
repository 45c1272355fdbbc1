"""The manual says of each command what the server's COMMAND DOCS says."""

import re

import pytest

from manual_pages import DOCS

PAGE = (DOCS / "reference/commands.md").read_text()
SYNTAX = dict(re.findall(r"^`(HOT\.\w+) (key.*)`\\?$", PAGE, re.MULTILINE))
SECTIONS = {
    name: section
    for section in re.split(r"^##+ ", PAGE, flags=re.MULTILINE)
    for name in re.findall(r"^`(HOT\.\w+) key", section, re.MULTILINE)
}
LIST_OPTIONS = re.findall(r"```text\n(.*)\n", PAGE.split("### Choosing a list")[1])[0]
INTERNAL = re.findall(r"`(HOT\.\w+)`", PAGE.split("## Internal commands")[1])


@pytest.fixture
def command_docs(server):
    with server.client(protocol=3, decode_responses=True) as client:
        everything = client.execute_command("COMMAND DOCS")
    return {name.upper(): docs for name, docs in everything.items() if docs.get("module") == "hot"}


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


def test_the_page_has_every_command_and_no_other(command_docs):
    assert sorted([*SECTIONS, *INTERNAL]) == sorted(command_docs)


def test_syntax_is_the_servers(command_docs):
    served = {name: " ".join(map(syntax, command_docs[name]["arguments"])) for name in SECTIONS}
    shortened = {
        name: text.replace(LIST_OPTIONS, "[list options]") for name, text in served.items()
    }
    assert shortened == SYNTAX


def test_complexity_is_the_servers(command_docs):
    rows = re.findall(
        r"^\| (`.*`) \| (O\(.*) \|$", (DOCS / "operating/performance.md").read_text(), re.MULTILINE
    )
    printed = {f"HOT.{name}": cost for names, cost in rows for name in re.findall(r"\w+", names)}
    assert printed == {name: command_docs[name]["complexity"] for name in SECTIONS}


@pytest.mark.parametrize("name", SECTIONS)
def test_each_command_has_its_reply_errors_example_and_index_entry(name):
    section = SECTIONS[name]
    assert "**Reply:**" in section
    assert "**Errors:**" in section
    assert re.search(rf"^[>$] .*{re.escape(name)} ", section, re.MULTILINE)
    anchor = section.split("\n")[0].lower().replace(".", "").replace(" ", "-")
    assert re.search(rf"\b{name[4:]}\b[A-Z, ]*\]\(#{anchor}\)", PAGE.split("\n## ")[0])
