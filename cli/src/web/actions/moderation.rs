//! Hiding items, and blocking and retracting actors.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::web::Console;
use crate::web::id::Id;
use crate::web::place::Place;

#[derive(Deserialize)]
pub struct OnItem {
    #[serde(flatten)]
    place: Place,
    item: Id,
}

#[derive(Deserialize)]
pub struct OnActor {
    #[serde(flatten)]
    place: Place,
    actor: Id,
}

pub fn hide(console: &Console, arguments: OnItem) -> Result<Value> {
    change_item(console, "HOT.HIDE", arguments)
}

pub fn show(console: &Console, arguments: OnItem) -> Result<Value> {
    change_item(console, "HOT.SHOW", arguments)
}

pub fn block(console: &Console, arguments: OnActor) -> Result<Value> {
    change_actor(console, "HOT.BLOCK", arguments)
}

pub fn unblock(console: &Console, arguments: OnActor) -> Result<Value> {
    change_actor(console, "HOT.UNBLOCK", arguments)
}

/// Takes one step, so that the page can show the progress. It asks again for as long as `more` is above 0.
pub fn retract(console: &Console, OnActor { place, actor }: OnActor) -> Result<Value> {
    place.change(console, |server| {
        let mut sums = BTreeMap::<String, u64>::new();
        for key in place.with_other_shards(server)? {
            for (name, count) in server.call::<BTreeMap<String, u64>>(key.command("HOT.RETRACT").arg(&actor))? {
                *sums.entry(name).or_default() += count;
            }
        }
        Ok(json!(sums))
    })
}

fn change_item(console: &Console, command: &str, OnItem { place, item }: OnItem) -> Result<Value> {
    place.change(console, |server| {
        // On a key that has been lost, the command would create a default board.
        place.key().board(server)?;
        Ok(json!({"changed": server.call::<bool>(place.command(command).arg(item))?}))
    })
}

fn change_actor(console: &Console, command: &str, OnActor { place, actor }: OnActor) -> Result<Value> {
    place.change(console, |server| {
        let (keys, mut changed) = (place.with_other_shards(server)?, false);
        keys.iter().try_for_each(|key| key.board(server).map(drop))?;
        for key in keys {
            changed |= server.call::<bool>(key.command(command).arg(&actor))?;
        }
        Ok(json!({"changed": changed}))
    })
}
