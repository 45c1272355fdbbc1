"""The backups and exports that each release wrote."""

import pytest

from program import Program
from released_files import FIXTURES, assert_replies, start_at_its_time

pytestmark = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)


def test_backups_restore_whole(start_server, clock, fixture):
    original = start_at_its_time(start_server, clock, fixture, with_boards=True)
    server = start_at_its_time(start_server, clock, fixture, with_boards=False)
    for file in fixture.glob("backups/*.backup"):
        Program(server.url).run("restore", file.stem, file)
        digest = ("DEBUG", "DIGEST-VALUE", file.stem)
        assert server.call(*digest) == original.call(*digest)
    assert_replies(server, fixture / "backups")


def test_exports_import_with_all_that_they_carry(start_server, clock, fixture):
    server = start_at_its_time(start_server, clock, fixture, with_boards=False)
    for manifest in fixture.glob("exports/*/exported.json"):
        Program(server.url).run("import", manifest.parent.name, manifest.parent)
    assert_replies(server, fixture / "exports")
