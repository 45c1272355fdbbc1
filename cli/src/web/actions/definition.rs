//! Changing a definition: first a review of the difference and the losses, and then exactly that change.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use redis::{FromRedisValue, cmd};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::board::Key;
use crate::define::difference;
use crate::server::Server;
use crate::web::Console;
use crate::web::failure::Failure;
use crate::web::place::Place;

/// `WATCH` can't guard the definition, since every event would break the transaction.
const DEFINE_IF_UNCHANGED: &str = "
    local info = redis.call('HOT.INFO', KEYS[1])
    for at = 1, #info, 2 do
        if info[at] == 'definition' and info[at + 1] == ARGV[1] then
            redis.call('HOT.DEFINE', KEYS[1], unpack(ARGV, 2))
            return 1
        end
    end
    return 0";

#[derive(Deserialize)]
pub struct Change {
    #[serde(flatten)]
    place: Place,
    /// The definition that the user began with.
    base: Value,
    /// The new definition, as the user wrote it.
    definition: String,
    /// The losses that the review showed.
    #[serde(default)]
    losses: BTreeSet<String>,
}

struct Plan {
    /// Each key that has yet to get the definition, and the text of the one that it has.
    keys: Vec<(Key, String)>,
    base: Value,
    definition: Value,
    losses: BTreeSet<String>,
}

pub fn review(console: &Console, change: Change) -> Result<Value> {
    change.place.visit(console, |server| {
        let Plan { keys, base, definition, losses } = change.plan(server)?;
        Ok(json!({
            "changes": difference(Some(&base), &definition),
            "losses": losses,
            "definition": serde_json::to_string_pretty(&definition)?,
            "keys": keys.len(),
        }))
    })
}

pub fn apply(console: &Console, change: Change) -> Result<Value> {
    change.place.change(console, |server| {
        let Plan { keys, definition, losses, .. } = change.plan(server)?;
        ensure!(losses.is_subset(&change.losses), "more would be lost than the review showed; review it again");
        for (key, live) in keys {
            let mut script = cmd("EVAL");
            script.arg(DEFINE_IF_UNCHANGED).arg(1).arg(key.bytes()).arg(live).arg(definition.to_string());
            ensure!(server.call::<bool>(script.arg((!losses.is_empty()).then_some("FORCE")))?, changed_meanwhile());
        }
        Ok(json!({"version": definition["version"]}))
    })
}

impl Change {
    fn plan(&self, server: &mut Server) -> Result<Plan> {
        let own = self.place.key();
        let filled_in = |server: &mut Server, key: &Key, text: &str| {
            key.try_definition(server, text.as_bytes()).map(|(definition, losses)| (without_shard(definition), losses))
        };
        // A browser spells 1.0 as 1, so the base too is compared as the server spells it.
        let base = filled_in(server, &own, &self.base.to_string())?.0;
        let mut definition = filled_in(server, &own, &self.definition)?.0;
        let version = base["version"].as_u64().context("the definition has no version")?;
        let asked = definition["version"].take().as_u64().unwrap_or(0);
        definition["version"] = version.into();
        ensure!(definition != base, "this is the board's definition already");
        // With the same version, the application's next start would undo the change.
        definition["version"] = asked.max(version + 1).into();

        let (mut keys, mut losses) = (Vec::new(), BTreeSet::new());
        for key in self.place.with_other_shards(server)? {
            let info: BTreeMap<String, redis::Value> = server.call(&key.command("HOT.INFO"))?;
            let text = String::from_redis_value(&info["definition"])?;
            let live = without_shard(serde_json::from_str(&text)?);
            // An attempt that was cut short may have reached some of the shards.
            if live != definition {
                ensure!(live == base, changed_meanwhile());
                losses.extend(filled_in(server, &key, &definition.to_string())?.1);
                keys.push((key, text));
            }
        }
        Ok(Plan { keys, base, definition, losses })
    }
}

/// A definition with no `shard` leaves each key its own.
fn without_shard(mut definition: Value) -> Value {
    definition.as_object_mut().map(|fields| fields.remove("shard"));
    definition
}

fn changed_meanwhile() -> Failure {
    let message = "Someone has changed this board's definition meanwhile. Reload the page to start from theirs.";
    Failure::new(StatusCode::CONFLICT, message)
}
