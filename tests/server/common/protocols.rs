use super::{NOON, furnish, server_at_noon};
use crate::support::{Client, Reply, Server};

/// Runs each command in RESP3 on one database and in RESP2 on another, and checks that the
/// replies agree. Tests see the RESP3 reply.
pub struct Protocols {
    resp3: Client,
    resp2: Client,
    pub server: Server,
}

impl Protocols {
    pub fn start() -> Self {
        let server = server_at_noon();
        let (resp3, mut resp2) = (server.connect(), server.connect_resp2());
        resp2.run("SELECT 1");
        Self { resp3, resp2, server }
    }

    /// With a furnished board at `b`, on the event clock.
    pub fn furnished() -> Self {
        let mut both = Self::start();
        furnish(&mut both.resp3, "b", "event");
        furnish(&mut both.resp2, "b", "event");
        both
    }

    /// With a board at `b` that has these fields, on the event clock at noon. The server's own
    /// clock is years ahead, so that the test can tick on.
    #[track_caller]
    pub fn defined(fields: &str) -> Self {
        let mut both = Self::start();
        both.server.set_clock(NOON + 20 * 365 * super::DAY);
        both.expect(&Self::define(fields), "OK");
        both.tick(NOON);
        both
    }

    /// The command that brings a `defined` board to these fields.
    pub fn define(fields: &str) -> String {
        format!(r#"HOT.DEFINE b '{{"clock": "event", {fields}}}'"#)
    }

    #[track_caller]
    pub fn tick(&mut self, time: i64) {
        assert_eq!(self.run(&format!("HOT.TICK b {time}")).int(), time);
    }

    #[track_caller]
    pub fn try_run(&mut self, line: &str) -> Reply {
        let reply = self.resp3.try_run(line);
        assert_eq!(at_rest(self.resp2.try_run(line)), at_rest(in_resp2(&reply)), "{line}, in RESP2");
        reply
    }

    #[track_caller]
    pub fn run(&mut self, line: &str) -> Reply {
        self.try_run(line).accepted(line)
    }

    #[track_caller]
    pub fn expect(&mut self, line: &str, expected: &str) {
        assert_eq!(self.try_run(line).to_string(), expected, "{line}");
    }

    /// Asserts some fields of a map, as `Reply::pick` displays them.
    #[track_caller]
    pub fn expect_fields(&mut self, line: &str, paths: &str, expected: &str) {
        assert_eq!(self.run(line).pick(paths), expected, "{paths} of {line}");
    }

    /// Asserts an error with this code that changes nothing, and returns its text.
    #[track_caller]
    pub fn refuse(&mut self, line: &str, code: &str) -> String {
        let before = self.resp3.run("DEBUG DIGEST");
        let text = self.resp3.expect_error(line, code);
        assert_eq!(self.resp2.expect_error(line, code), text);
        assert_eq!(self.resp3.run("DEBUG DIGEST"), before, "{line} changed something");
        text
    }
}

/// Without the values in `HOT.INFO` that the running clock and the timer change between two calls.
fn at_rest(mut reply: Reply) -> Reply {
    if let Reply::Array(fields) = &mut reply {
        for [name, value] in fields.as_chunks_mut().0 {
            if ["ahead", "memory", "memory_by"].iter().any(|moving| *name == Reply::Bulk(moving.as_bytes().into())) {
                *value = Reply::Int(0);
            }
        }
    }
    reply
}

fn in_resp2(reply: &Reply) -> Reply {
    match reply {
        Reply::Double(number) => Reply::Bulk(number.to_string().into()),
        Reply::Array(items) => Reply::Array(items.iter().map(in_resp2).collect()),
        Reply::Map(entries) => {
            Reply::Array(entries.iter().flat_map(|(key, value)| [key, value]).map(in_resp2).collect())
        }
        same => same.clone(),
    }
}
