//! A rolling upgrade from the last release: it feeds a replica of this build, and after a failover is fed by it.

use std::{env, fs};

use fastrand::Rng;
use serde_json::Value as Json;

use crate::common::{Traffic, as_first_released};
use crate::history::{Answer, History, Model, Request, Shape, Step, seeds};
use crate::support::{Reply, Server, wait_until};

const NEW_KEYS: [&str; 10] =
    ["journal", "actors", "fields", "week_starts", "decimals", "group", "score", "all", "ranks", "approximate"];

fn without_new_keys(definition: Json) -> Json {
    match definition {
        Json::Object(fields) => {
            let known = fields.into_iter().filter(|(key, _)| !NEW_KEYS.contains(&&**key));
            known.map(|(key, value)| (key, without_new_keys(value))).collect()
        }
        Json::String(period) if period == "year" => "month".into(),
        other => other,
    }
}

/// The first release rounded to millionths even where doubles are further apart, and so could be off in the last digit.
fn differ_by_the_released_rounding(new: &Reply, old: &Reply) -> bool {
    let texts = [new, old].map(Reply::to_string);
    let [new, old] = [0, 1].map(|side| texts[side].split_inclusive([' ', ':', ',', '[', ']', '}']).collect::<Vec<_>>());
    let number = |word: &str| word.trim_end_matches([',', ']', '}']).parse::<f64>().ok();
    let was_spoiled = |(new, old): (f64, f64)| new.abs() > 9e9 && (new * 1e6).round() / 1e6 == old;
    let mut changed = new.iter().zip(&old).filter(|(new, old)| new != old).peekable();
    new.len() == old.len()
        && changed.peek().is_some()
        && changed.all(|(new, old)| number(new).zip(number(old)).is_some_and(was_spoiled))
}

fn released() -> Server {
    let library = env::var("HOT_RELEASED_MODULE").expect("the path of the released library");
    Server::without_module().config(&format!("loadmodule {library:?}"))
}

/// A seeded history, less what the last release doesn't know.
struct ReleasedHistory {
    history: History,
    /// It only steers the history here.
    model: Model,
    rng: Rng,
    /// Tries each write first, and so keeps back the options and spellings that are new.
    sieve: Server,
}

impl ReleasedHistory {
    fn new(seed: u64, shape: Shape) -> Self {
        let (history, model) = History::new(seed, shape);
        Self { sieve: released().frozen_clock(model.clock).started(), history, model, rng: Rng::with_seed(seed) }
    }

    fn play_on(&mut self, primary: &Server) {
        let (mut sieve, mut client) = (self.sieve.connect(), primary.connect());
        primary.set_clock(self.model.clock);
        for _ in 0..300 {
            match self.history.next(&self.model) {
                Step::Request(Request::Retract(..) | Request::Merge { .. } | Request::Block(_)) => {}
                Step::Request(Request::Import { .. } | Request::DryRun(_)) => {}
                Step::Request(request) if !request.is_read() => {
                    self.model.apply(&request, &Answer::Nil);
                    let mut args = request.args(b"b", &mut self.rng);
                    let is_definition = matches!(request, Request::Define { .. });
                    if is_definition {
                        args[2] = without_new_keys(serde_json::from_slice(&args[2]).unwrap()).to_string().into();
                    }
                    match sieve.call(&args) {
                        Reply::Error(text) => {
                            assert!(!(is_definition && text.contains("invalid definition")), "{text}")
                        }
                        _ => drop(client.call(&args)),
                    }
                }
                Step::Clock(time) if time > self.model.clock => {
                    self.model.clock = time;
                    [&self.sieve, primary].iter().for_each(|server| server.set_clock(time));
                }
                _ => {}
            }
        }
        // It stores the present time, and so gives a replica the same.
        client.run(&format!("HOT.SET b final DATA {}", self.rng.u32(..)));
    }

    #[track_caller]
    fn assert_same_answers(&mut self, new: &Server, old: &Server) {
        let mut reads = self.history.survey(&self.model);
        reads.extend((0..200).map(|_| self.history.read(&self.model)));
        reads.retain(|read| !matches!(read, Request::Info { .. } | Request::Scan { .. } | Request::Btop { .. }));
        reads.retain(|read| !matches!(read, Request::Groups(_) | Request::Explain { .. }));
        reads.retain(|read| !matches!(read, Request::Items(..) | Request::Actors { .. } | Request::Export { .. }));
        let reads: Vec<_> = reads.iter().map(|read| read.args(b"b", &mut self.rng)).collect();
        let (new, old) = (new.connect().call_all(&reads), old.connect().call_all(&reads));
        let known: Vec<_> =
            new.iter().zip(&old).filter(|(_, old)| !old.to_string().contains("unknown option")).collect();
        assert!(known.len() > 40, "only {} reads are of the released kinds", known.len());
        for (new, old) in known {
            let new = as_first_released(new);
            assert!(new == *old || differ_by_the_released_rounding(&new, old), "{new} was {old}");
        }
    }
}

#[test]
#[ignore = "needs HOT_RELEASED_MODULE, which `scripts/test upgrade` builds"]
fn either_release_as_a_replica_answers_as_its_primary_of_the_other_does() {
    for (seed, shape) in seeds(12).zip([Shape::Small, Shape::Small, Shape::Medium].into_iter().cycle()) {
        println!("seed {seed}");
        let mut history = ReleasedHistory::new(seed, shape);
        let [old, new] =
            [released(), Server::stopped()].map(|server| server.frozen_clock(history.model.clock).started());
        history.play_on(&old);
        for (primary, replica) in [(&old, &new), (&new, &old)] {
            primary.run("REPLICAOF NO ONE");
            replica.follow(primary);
            for _ in 0..3 {
                history.play_on(primary);
                replica.assert_mirrors(primary);
                history.assert_same_answers(&new, &old);
            }
        }
    }
}

fn fail_over(primary: &Server, replica: &Server, traffic: &Traffic) {
    let is_online = |replica| primary.info(replica).contains("state=online");
    wait_until("the replicas are online", || is_online("slave0") && is_online("slave1"));
    primary.run(&format!("FAILOVER TO 127.0.0.1 {}", replica.port()));
    wait_until("the failover ends", || {
        replica.info("role") == "master" && primary.info("master_failover_state") == "no-failover"
    });
    traffic.flow();
}

#[test]
#[ignore = "needs HOT_RELEASED_MODULE, which `scripts/test upgrade` builds"]
fn a_rolling_upgrade_under_load_loses_nothing_and_can_fail_back() {
    let (old, new, mut spare) = (released().started(), Server::start(), released().started());
    let traffic = Traffic::start(&[&old, &new], "b");
    [&new, &spare].iter().for_each(|replica| replica.follow(&old));
    new.connect().expect("CONFIG GET hot.old-replicas", "{hot.old-replicas: 'yes'}");
    for (primary, replica) in [(&old, &new), (&new, &old), (&old, &new)] {
        fail_over(primary, replica, &traffic);
        [primary, &spare].iter().for_each(|follower| follower.follow(replica));
    }

    // The last step of an upgrade: a server restarts on this build, with its old file.
    spare.shut_down();
    let upgraded = Server::stopped().config(&format!("replicaof 127.0.0.1 {}", new.port()));
    fs::copy(spare.dir().join("dump.rdb"), upgraded.dir().join("dump.rdb")).unwrap();
    let upgraded = upgraded.started();
    traffic.assert_exact_on(&new);
    for replica in [&old, &upgraded] {
        replica.assert_mirrors(&new);
        let list = "HOT.TOP b 100 WITHSCORES";
        assert_eq!(replica.run(list), new.run(list));
    }
}

#[test]
#[ignore = "needs HOT_RELEASED_MODULE, which `scripts/test upgrade` builds"]
fn with_the_setting_the_last_release_follows_a_primary_that_never_loaded_its_boards() {
    let (old, new) = (released().started(), Server::stopped().config("hot.old-replicas yes").started());
    old.follow(&new);
    let traffic = Traffic::start(&[&new], "b");
    traffic.flow();
    traffic.assert_exact_on(&new);
    old.assert_mirrors(&new);
}

#[test]
#[ignore = "needs HOT_RELEASED_MODULE, which `scripts/test upgrade` builds"]
fn the_last_release_refuses_what_this_build_stored_and_says_why() {
    const REASON: &str = "stored in format 2, and this release reads format 1; upgrade redis-hot";
    let new = Server::start();
    new.connect().run_all(["HOT.VIEW b kettle ann", "SAVE"]);

    let mut old = released();
    fs::copy(new.dir().join("dump.rdb"), old.dir().join("dump.rdb")).unwrap();
    // The status is that of the server's own check of the file, which skips a module's data and so may be 0.
    assert!(old.try_boot().unwrap_err().code().is_some(), "it ended by a signal");
    assert!(old.log().contains(REASON), "{}", old.log());

    let (old, payload) = (released().started(), new.run("DUMP b"));
    let restored = old.connect().call(&[&b"RESTORE"[..], b"b", b"0", payload.bytes()]);
    assert!(matches!(restored, Reply::Error(_)) && old.log().contains(REASON), "{restored} {}", old.log());
    old.connect().expect("DBSIZE", "0");
}
