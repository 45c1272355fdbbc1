//! Checks that the board `b` is the same after it has been stored or replicated.

use super::NOON;
use crate::support::{Client, Reply, Server};

/// Each of these stores the board and loads it again: through an RDB file, a rewritten AOF, or `DUMP` and `RESTORE`.
pub const WAYS_OF_STORING: [fn(&mut Server); 3] = [
    Server::restart,
    |server| {
        server.run("CONFIG SET aof-use-rdb-preamble no appendonly yes");
        server.rewrite_aof();
        server.run("DEBUG LOADAOF");
    },
    |server| {
        let payload = server.run("DUMP b");
        server.connect().call(&[b"RESTORE", b"b".as_slice(), b"0", payload.bytes(), b"REPLACE"]).accepted("RESTORE");
    },
];

/// Checks that each write changes the digest, and that a replica and the AOF then give the primary's `answers`.
pub fn assert_each_write_propagates(define: fn(&mut Client), writes: &[&str], answers: fn(&Server) -> Vec<Reply>) {
    let primary = Server::stopped().clock(NOON).config("appendonly yes\naof-use-rdb-preamble no").started();
    let (replica, mut client) = (primary.replica(), primary.connect());
    define(&mut client);
    for line in writes {
        let before = primary.digest();
        client.run(line);
        let after = (primary.digest(), answers(&primary));
        assert_ne!(after.0, before, "{line}");
        replica.assert_mirrors(&primary);
        assert_eq!(answers(&replica), after.1, "{line}");
        client.run("DEBUG LOADAOF");
        assert_eq!((primary.digest(), answers(&primary)), after, "{line}");
    }
}
