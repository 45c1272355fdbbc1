//! Random histories on real servers. After each way of storing, moving or replicating a board, it
//! must have the digest that it had, and go on answering as the model does.

use fastrand::Rng;

use crate::history::{Answer, DAY, Dialect, History, Model, Request, Shape, Step, seeds, show};
use crate::support::{Client, Reply, Server, wait_until};

#[test]
fn a_board_survives_reloading_and_moving() {
    for_each_history("", |run| {
        run.survives("DEBUG RELOAD", |run| run.command("DEBUG RELOAD"));
        run.survives("a restart", |run| run.reboot(Server::shut_down));
        run.survives("DUMP and RESTORE", |run| {
            let payload = run.connect(Dialect::Resp3).run(&format!("DUMP {}", run.key));
            run.command(&format!("DEL {}", run.key));
            run.key = "restored";
            assert!(
                !run.connect(Dialect::Resp3).call(&[b"RESTORE", run.key.as_bytes(), b"0", payload.bytes()]).is_error()
            );
        });
        run.survives("COPY", |run| {
            run.command("COPY restored copied");
            run.command("HOT.HIDE restored only-in-the-original");
            run.key = "copied";
        });
        run.survives_unloaded("RENAME", |run| {
            run.command("RENAME copied renamed");
            run.key = "renamed";
        });
        run.survives_unloaded("MOVE", |run| {
            run.command("MOVE renamed 3");
            run.database = 3;
        });
    });
}

#[test]
fn a_board_survives_in_an_aof_with_a_preamble() {
    for_each_history("appendonly yes\nappendfsync always\naof-use-rdb-preamble yes", survives_in_an_aof);
}

#[test]
fn a_board_survives_in_an_aof_of_commands() {
    for_each_history("appendonly yes\nappendfsync always\naof-use-rdb-preamble no", survives_in_an_aof);
}

fn survives_in_an_aof(run: &mut Run) {
    run.survives("kill -9", |run| run.reboot(Server::kill));
    run.survives("a rewrite", |run| {
        run.server.rewrite_aof();
        run.reboot(Server::kill);
    });
    run.survives("kill -9 after a rewrite", |run| run.reboot(Server::kill));
    run.survives("DEBUG LOADAOF", |run| run.command("DEBUG LOADAOF"));
}

#[test]
fn replicas_mirror_a_board_and_take_it_over() {
    // A jump of the clock must not expire the backlog.
    for_each_history("repl-backlog-ttl 0\nrepl-backlog-size 64mb", |run| {
        let elsewhere = |config| Server::stopped().config("hot.timezone Asia/Tehran").config(config);
        let replica = elsewhere("").frozen_clock(run.model.clock + 400 * DAY).started();
        let chained = elsewhere("repl-diskless-load swapdb").started();

        run.play();
        replica.follow(&run.server);
        run.is_mirrored("a full resync", &[&replica]);
        run.play();
        run.is_mirrored("the stream", &[&replica]);

        chained.follow(&replica);
        assert!(chained.log().contains("Loading DB in memory"));
        run.is_mirrored("a diskless load", &[&replica, &chained]);
        run.play();
        run.is_mirrored("a chained stream", &[&replica, &chained]);

        // The replica can't reconnect until the history has moved on without it.
        replica.run("CONFIG SET masterauth wrong masteruser nobody");
        run.command("CLIENT KILL TYPE replica");
        wait_until("the link is down", || replica.info("master_link_status") == "down");
        run.play();
        replica.run("CONFIG SET masterauth '' masteruser ''");
        run.is_mirrored("a partial resync", &[&replica, &chained]);
        assert_eq!((run.server.info_number("sync_full"), run.server.info_number("sync_partial_ok")), (1, 1));

        replica.set_clock(run.model.clock);
        replica.run("REPLICAOF NO ONE");
        (run.server, run.model.has_been_replica) = (replica, true);
        run.adopt_server();
        run.model.reload();
        run.play();
        run.is_mirrored("a promotion", &[&chained]);
    });
}

/// The last history is a large one, whose snapshot takes several chunks.
fn for_each_history(config: &str, test: impl Fn(&mut Run)) {
    for (seed, shape) in seeds(0..3).map(|seed| (seed, Shape::Small)).chain([(2, Shape::Large)]) {
        let (history, model) = History::new(seed, shape);
        let server = Server::stopped().config(config).frozen_clock(model.clock).started();
        let transcript = vec![format!("# seed {seed}, {shape:?}")];
        let mut run =
            Run { history, model, server, shape, key: "board", database: 0, rng: Rng::with_seed(seed), transcript };
        run.adopt_server();
        test(&mut run);
    }
}

struct Run {
    history: History,
    model: Model,
    server: Server,
    shape: Shape,
    key: &'static str,
    database: u8,
    rng: Rng,
    transcript: Vec<String>,
}

impl Run {
    /// Plays on, until there is a board and it has stored the present time, so that the module's
    /// timer has nothing to add.
    fn play(&mut self) {
        let mut clients = [Dialect::Resp2, Dialect::Resp3].map(|dialect| (self.connect(dialect), dialect));
        let mut steps = 0..if self.shape == Shape::Small { 250 } else { 1500 };
        while steps.next().is_some() || self.model.board.is_none() {
            let (client, dialect) = &mut clients[self.rng.usize(..2)];
            match self.history.next(&self.model) {
                Step::Request(request) => self.request(client, *dialect, &with_no_item_due(request)),
                Step::Clock(time) => {
                    if let Some(anchor) = self.model.anchor().filter(|_| time < self.model.clock) {
                        self.request(client, *dialect, &anchor);
                    }
                    self.transcript.push(format!("# clock {time}"));
                    self.model.clock = time;
                    self.server.set_clock(time);
                }
                Step::DeleteKey => {
                    self.command(&format!("UNLINK {}", self.key));
                    self.model.delete_key();
                }
            }
        }
        self.request(&mut clients[0].0, Dialect::Resp2, &self.model.anchor().unwrap());
    }

    fn survives(&mut self, what: &str, happen: impl FnOnce(&mut Self)) {
        self.survives_unloaded(what, happen);
        self.model.reload();
    }

    /// For what moves the board itself, and does not load it anew.
    fn survives_unloaded(&mut self, what: &str, happen: impl FnOnce(&mut Self)) {
        self.play();
        let before = self.digest(&self.server);
        self.transcript.push(format!("# {what}"));
        happen(self);
        assert_eq!(self.digest(&self.server), before, "{}", self.report());
        for dialect in [Dialect::Resp2, Dialect::Resp3] {
            self.survey(&mut self.connect(dialect), dialect);
        }
    }

    /// Each server in `chain` follows the one before it.
    fn is_mirrored(&mut self, after: &str, chain: &[&Server]) {
        self.transcript.push(format!("# on the replicas, after {after}"));
        for (index, (replica, dialect)) in chain.iter().zip([Dialect::Resp3, Dialect::Resp2]).enumerate() {
            replica.catch_up_with(if index == 0 { &self.server } else { chain[index - 1] });
            assert_eq!(self.digest(replica), self.digest(&self.server), "{}", self.report());
            let of_the_primary = std::mem::replace(&mut self.model.has_been_replica, true);
            self.survey(&mut self.connect_to(replica, dialect), dialect);
            self.model.has_been_replica = of_the_primary;
        }
    }

    /// The files are loaded under an earlier clock and the default settings.
    fn reboot(&mut self, stop: fn(&mut Server)) {
        stop(&mut self.server);
        self.server.set_clock(self.model.clock - 3 * DAY);
        self.server.boot();
        self.server.set_clock(self.model.clock);
        self.adopt_server();
    }

    fn adopt_server(&mut self) {
        let auto_create = if self.model.auto_create { "yes" } else { "no" };
        self.command(&format!("CONFIG SET hot.timezone {} hot.auto-create {auto_create}", self.model.timezone));
        self.model.restart();
    }

    fn survey(&mut self, client: &mut Client, dialect: Dialect) {
        let mut reads = self.history.survey(&self.model);
        reads.extend((0..20).map(|_| self.history.read(&self.model)));
        reads.iter().for_each(|read| self.request(client, dialect, read));
    }

    fn request(&mut self, client: &mut Client, dialect: Dialect, request: &Request) {
        let answer = request.send(self.key.as_bytes(), &mut self.rng, |args| {
            self.transcript.push(show(args));
            // A frozen clock would never reach the timeout, and in MULTI there is no wait.
            if matches!(request, Request::Btop { etag, .. } if etag != b"0") {
                let replies = client.call_all(&[vec!["MULTI".into()], args.to_vec(), vec!["EXEC".into()]]);
                return answer(&replies[2].items()[0]);
            }
            answer(&client.call(args))
        });
        if let Err(difference) = self.model.apply(request, &answer).check(&answer, dialect) {
            panic!("{}\n=> in {dialect:?}, {difference:.1500}", self.report());
        }
    }

    fn command(&mut self, line: &str) {
        self.transcript.push(line.into());
        self.connect(Dialect::Resp3).run(line);
    }

    fn digest(&self, server: &Server) -> String {
        let reply = self.connect_to(server, Dialect::Resp3).run(&format!("DEBUG DIGEST-VALUE {}", self.key));
        let digest = reply.items()[0].text();
        assert!(digest.contains(|digit| digit != '0'), "no board: {}", self.report());
        digest.into()
    }

    fn connect(&self, dialect: Dialect) -> Client {
        self.connect_to(&self.server, dialect)
    }

    fn connect_to(&self, server: &Server, dialect: Dialect) -> Client {
        let mut client = if dialect == Dialect::Resp2 { server.connect_resp2() } else { server.connect() };
        client.run(&format!("SELECT {}", self.database));
        client
    }

    fn report(&self) -> String {
        let recent = &self.transcript[self.transcript.len().saturating_sub(40).max(1)..];
        format!("{}\n...\n{}", self.transcript[0], recent.join("\n"))
    }
}

/// The model can't tell when a real server's timer runs, so here items expire only after the history has ended.
fn with_no_item_due(mut request: Request) -> Request {
    if let Request::Define { definition, .. } | Request::DefineIfLost(definition) = &mut request {
        definition.expire_items = definition.expire_items.map(|_| 36_500 * DAY);
    } else if let Request::Set(set) = &mut request {
        // An end that would be due even so is before 1970.
        set.until = set.until.map(|until| until.filter(|time| *time > 0));
    }
    request
}

fn answer(reply: &Reply) -> Answer {
    match reply {
        Reply::Nil => Answer::Nil,
        Reply::Status(status) if status == "OK" => Answer::Ok,
        Reply::Error(text) => Answer::Error(text.clone()),
        Reply::Int(number) => Answer::Int(*number),
        Reply::Double(number) => Answer::Double(*number),
        Reply::Bulk(bytes) => Answer::Text(bytes.clone()),
        Reply::Array(items) => Answer::Array(items.iter().map(answer).collect()),
        Reply::Map(fields) => Answer::Map(fields.iter().map(|(key, it)| (key.bytes().to_vec(), answer(it))).collect()),
        Reply::Status(_) | Reply::Push(_) => panic!("no command replies {reply}"),
    }
}
