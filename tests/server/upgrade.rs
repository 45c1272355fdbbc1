//! Replicas are upgraded first, so a primary of the last release must be able to feed one of this build.

use std::env;

use fastrand::Rng;
use serde_json::Value as Json;

use crate::common::as_first_released;
use crate::history::{Answer, History, Request, Shape, Step, seeds};
use crate::support::Server;

const NEW_KEYS: [&str; 9] =
    ["journal", "actors", "fields", "week_starts", "decimals", "group", "score", "all", "ranks"];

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
            reads.retain(|read| !matches!(read, Request::Items(..) | Request::Actors { .. }));
            let reads: Vec<_> = reads.iter().map(|read| read.args(b"b", &mut rng)).collect();
            let (new, old) = (replica.connect().call_all(&reads), client.call_all(&reads));
            let known: Vec<_> =
                new.iter().zip(&old).filter(|(_, old)| !old.to_string().contains("unknown option")).collect();
            assert!(known.len() > 40, "only {} reads are of the released kinds", known.len());
            known.into_iter().for_each(|(new, old)| assert_eq!(as_first_released(new), *old, "seed {seed}"));
        }
    }
}
