"""A backup crosses between servers whose own `DUMP` payloads don't."""

import random

from boards import contents, define, write_at_random
from databases import only_on
from redis_servers import ROOT


@only_on("sqlite")
def test_a_board_and_its_queue_go_from_server_to_server(hot, start_server, server, database):
    rng, file, source = random.Random(8), hot.directory / "shop.backup", server
    define(source.client(), "shop")
    for name in ["redis-8.8/bin/redis-server", "valkey-9.1/bin/valkey-server"] * 2:
        write_at_random(source.client(), rng, "shop", 200)
        hot.run("backup", "shop", file, REDIS_URL=source.url)
        target = start_server(program=[ROOT / "target/servers" / name])
        hot.run("restore", "shop", file, REDIS_URL=target.url)
        assert contents(target.client(), "shop") == contents(source.client(), "shop")
        # The rows in the backup are written from the old server, and not again from the new one.
        for one in (source, target):
            hot.sync("shop", REDIS_URL=one.url)
        assert database.contents("shop") == contents(target.client(), "shop")
        source = target
