"""The page of docs/start.md, run as printed, does what the tutorial says."""

import os
import re
import subprocess
import sys
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from manual_pages import DOCS, fences
from redis_servers import ROOT
from test_transcripts import keep_clear_of_the_hour
from transcripts import run, steps

TUTORIAL = DOCS / "start.md"
FENCES = fences(TUTORIAL)
[PROGRAM] = (fence for fence in FENCES if fence.file == "page.py")


def type_into_redis_cli(some_fences, server, directory):
    for fence in some_fences:
        for step in steps(fence) if fence.language == "redis" else []:
            run(step, server, directory)


@pytest.fixture
def address(server, tmp_path):
    """Follows the tutorial until its page is being served."""
    keep_clear_of_the_hour()
    type_into_redis_cli(FENCES[: FENCES.index(PROGRAM)], server, tmp_path)
    (tmp_path / PROGRAM.file).write_text(PROGRAM.text)
    client = str(ROOT / "clients/python/src")
    with subprocess.Popen(
        [sys.executable, tmp_path / PROGRAM.file],
        env=os.environ | {"REDIS_URL": server.url, "PORT": "0", "PYTHONPATH": client},
        stdout=subprocess.PIPE,
        text=True,
    ) as program:
        try:
            yield program.stdout.readline().removeprefix("Open ").strip()
        finally:
            program.kill()


def rows(address, **form):
    """Each product's text and last button, after posting the form if there is one."""
    with urlopen(address, urlencode(form).encode() or None, timeout=60) as response:
        page = response.read().decode()
    return re.findall(r'<form method="post">(.*?)\n.*?value="(\w+)"></form>', page, re.DOTALL)


def test_the_page_lists_products_and_takes_events(address, server, tmp_path):
    teapot, kettle = ("Clay teapot: 3", "like"), ("Steel kettle: 2", "like")
    assert rows(address) == [teapot, kettle, ("Blue mug: 0", "like")]
    for _ in range(2):
        assert rows(address, item="mug", action="view") == [teapot, kettle, ("Blue mug: 1", "like")]
    assert rows(address, item="mug", action="like") == [("Blue mug: 4", "unlike"), teapot, kettle]

    type_into_redis_cli(FENCES[FENCES.index(PROGRAM) :], server, tmp_path)
    assert rows(address) == [("Blue mug: 4", "unlike"), kettle]
    assert rows(address, item="mug", action="unlike") == [kettle, ("Blue mug: 1", "like")]


def test_the_tutorial_has_at_most_a_thousand_words():
    assert len(TUTORIAL.read_text().split()) <= 1000
