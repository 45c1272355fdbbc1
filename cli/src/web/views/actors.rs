//! Who acts on an item, and what an actor acts on.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::web::id::Id;
use crate::web::place::Place;
use crate::web::{Console, reply};

const ROWS: u32 = 10;

#[derive(Deserialize)]
pub struct OfItem {
    #[serde(flatten)]
    place: Place,
    signal: String,
    /// With none, the actors of a count are those of the whole board.
    #[serde(default)]
    item: Id,
}

pub fn of_item(console: &Console, OfItem { place, signal, item }: OfItem) -> Result<Value> {
    place.visit(console, |server| reply::read(server, place.command("HOT.ACTORS").arg(signal).arg(item).arg(ROWS)))
}

#[derive(Deserialize)]
pub struct OfActor {
    #[serde(flatten)]
    place: Place,
    signal: String,
    actor: Id,
    name: Option<String>,
}

pub fn items(console: &Console, OfActor { place, signal, actor, name }: OfActor) -> Result<Value> {
    let mut command = place.command("HOT.ITEMS");
    command.arg(signal).arg(actor).arg(ROWS).arg("INVISIBLE").arg("DETAILS");
    place.visit(console, |server| Ok(reply::read_rows(server, &command, name.as_deref())?.into()))
}
