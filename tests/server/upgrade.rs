//! Replicas are upgraded first, so a primary of the last release must be able to feed one of this build.

use std::env;

use fastrand::Rng;
use serde_json::Value as Json;

use crate::common::as_first_released;
use crate::history::{Answer, History, Request, Shape, Step, seeds};
use crate::support::{Reply, Server};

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

#[test]
#[ignore = "needs HOT_RELEASED_MODULE, which `scripts/test upgrade` builds"]
fn a_released_primary_feeds_a_replica_that_answers_as_it_does() {
    let released = env::var("HOT_RELEASED_MODULE").expect("the path of the released library");
    for (seed, shape) in seeds(12).zip([Shape::Small, Shape::Small, Shape::Medium].into_iter().cycle()) {
        let ((mut history, mut model), mut rng) = (History::new(seed, shape), Rng::with_seed(seed));
        let primary =
            Server::without_module().config(&format!("loadmodule {released:?}")).frozen_clock(model.clock).started();
        let (replica, mut client) = (Server::start(), primary.connect());
        for round in 0..4 {
            for _ in 0..300 {
                match history.next(&model) {
                    Step::Request(Request::Retract(..) | Request::Merge { .. } | Request::Block(_)) => {}
                    Step::Request(Request::Import { .. } | Request::DryRun(_)) => {}
                    // The model only steers the history here. The primary refuses the options and spellings that it doesn't know.
                    Step::Request(request) if !request.is_read() => {
                        model.apply(&request, &Answer::Nil);
                        let mut args = request.args(b"b", &mut rng);
                        if let Request::Define { .. } = request {
                            args[2] = without_new_keys(serde_json::from_slice(&args[2]).unwrap()).to_string().into();
                            let reply = client.call(&args).to_string();
                            assert!(!reply.contains("invalid definition"), "{reply}");
                        } else {
                            client.call(&args);
                        }
                    }
                    Step::Clock(time) if time > model.clock => {
                        model.clock = time;
                        primary.set_clock(time);
                    }
                    _ => {}
                }
            }
            // It stores the present time, and so gives both servers the same.
            client.run(&format!("HOT.SET b final VERSION {round}"));
            if round == 0 {
                replica.follow(&primary);
            }
            replica.assert_mirrors(&primary);
            let mut reads = history.survey(&model);
            reads.extend((0..200).map(|_| history.read(&model)));
            reads.retain(|read| !matches!(read, Request::Info { .. } | Request::Scan { .. } | Request::Btop { .. }));
            reads.retain(|read| !matches!(read, Request::Groups(_) | Request::Explain { .. }));
            reads.retain(|read| !matches!(read, Request::Items(..) | Request::Actors { .. } | Request::Export { .. }));
            let reads: Vec<_> = reads.iter().map(|read| read.args(b"b", &mut rng)).collect();
            let (new, old) = (replica.connect().call_all(&reads), client.call_all(&reads));
            let known: Vec<_> =
                new.iter().zip(&old).filter(|(_, old)| !old.to_string().contains("unknown option")).collect();
            assert!(known.len() > 40, "only {} reads are of the released kinds", known.len());
            for (new, old) in known {
                let new = as_first_released(new);
                assert!(new == *old || differ_by_the_released_rounding(&new, old), "seed {seed}: {new} was {old}");
            }
        }
    }
}
