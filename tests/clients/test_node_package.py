"""The Node client as a package, installed beside one library at a time."""

import json
import os
import re
import shutil

import pytest

from build_tools import run
from redis_servers import ROOT

PACKAGE = ROOT / "clients/node"
TYPES = """
import { SplitBoard, type Details } from "redis-hot";

const ids: Buffer[] = await new SplitBoard(client, "shop", 8, { binary: true }).top(5);
const rows: Details[] = page;
// @ts-expect-error
const names: string[] = await new Board(client, "shop", { binary: true }).top(5);
// @ts-expect-error
await shop.top(5, { widow: "ever" });
// @ts-expect-error
await shop.top(5, { ago: "1" });
// @ts-expect-error
new Board({}, "shop");
"""


def locked(name):
    packages = json.loads((PACKAGE / "package-lock.json").read_text())["packages"]
    return f"{name}@{packages[f'node_modules/{name}']['version']}"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Packed from a copy, so that it is built afresh and no driver's files change under it."""
    copy = tmp_path_factory.mktemp("pack") / "node"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("build", "node_modules", "*.tgz"))
    (copy / "node_modules").symlink_to(PACKAGE / "node_modules")
    run("npm", "pack", cwd=copy)
    [packed] = copy.glob("*.tgz")
    assert packed.name in (PACKAGE / "README.md").read_text()
    return packed


@pytest.mark.release
@pytest.mark.parametrize(("peer", "other"), [("redis", "ioredis"), ("ioredis", "redis")])
def test_the_package_runs_the_readmes_example_and_has_its_types(
    archive, server, tmp_path, peer, other
):
    readme, testing = (PACKAGE / "README.md").read_text().split("## Testing")
    *connections, calls = re.findall(r"```js\n(.*?)```", readme, re.S)
    [example] = (it + calls for it in connections if f'from "{peer}"' in it)
    [output] = re.findall(r"```text\n(.*?)```", readme, re.S)

    (tmp_path / "package.json").write_text('{"type": "module"}')
    wanted = archive, locked(peer), locked("@types/node")
    run("npm", "install", "--prefer-offline", "--no-audit", *wanted, cwd=tmp_path)
    assert not (tmp_path / "node_modules" / other).exists()
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"]:
        installed = tmp_path / "node_modules/redis-hot" / licence
        assert installed.read_text() == (ROOT / licence).read_text()

    (tmp_path / "example.js").write_text(example)
    environment = os.environ | {"REDIS_URL": server.url, "FORCE_COLOR": "0"}
    assert run("node", "example.js", cwd=tmp_path, env=environment) == output
    assert run("node", "--print", "require('redis-hot').Board.name", cwd=tmp_path) == "Board\n"

    [test] = re.findall(r"```js\n(.*?)```", testing, re.S)
    if f'from "{peer}"' in test:
        (tmp_path / "shop.test.js").write_text(test)
        assert "pass 1" in run("node", "--test", "shop.test.js", cwd=tmp_path)

    (tmp_path / "types.ts").write_text(example + TYPES)
    tsc = [PACKAGE / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext"]
    run(*tsc, "--exactOptionalPropertyTypes", "types.ts", cwd=tmp_path)
