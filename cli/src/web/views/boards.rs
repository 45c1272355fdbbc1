//! The servers and their boards, with what `redis-hot doctor` would say of them.

use std::collections::BTreeMap;

use anyhow::Result;
use redis::cmd;
use serde::Deserialize;
use serde_json::{Value, json};

use super::PAGE_ROWS;
use crate::board::Board;
use crate::doctor::{Facts, board_problems};
use crate::server::{Outage, Server, refusal};
use crate::text::shown;
use crate::web::Console;
use crate::web::directory::{self, Node};
use crate::web::id::Id;
use crate::web::place::Place;

#[derive(Deserialize)]
pub struct Nothing {}

pub fn servers(console: &Console, _: Nothing) -> Result<Value> {
    let check = |server: &mut Server| {
        let facts = Facts::read(server)?;
        Ok(json!({
            "address": shown(server.name()),
            "role": if facts.text("role") == "slave" { "replica" } else { "primary" },
            "release": shown(facts.text("hot_version")),
            "memory": facts.number("used_memory"),
            "problems": facts.problems(),
            "advice": facts.advice(),
        }))
    };
    let describe = |node: Node| match (console.connections.with_node(node.as_deref(), check), node) {
        (Err(error), Some(address)) => {
            Ok(json!({"address": shown(&*address), "problems": [shown(format!("{error:#}"))], "advice": []}))
        }
        (outcome, _) => outcome,
    };
    directory::nodes(&console.connections)?.into_iter().map(describe).collect()
}

#[derive(Deserialize)]
pub struct Page {
    /// Only boards whose key has this in it, in any letter case.
    #[serde(default)]
    search: Id,
    #[serde(default)]
    offset: usize,
}

/// Only the boards on the page are read, however many there are.
pub fn page(console: &Console, Page { search, offset }: Page) -> Result<Value> {
    let search = search.0.to_ascii_lowercase();
    let mut by_node = BTreeMap::<Node, Vec<_>>::new();
    let mut page = console.directory.look(|found| {
        let is_wanted = |key: &[u8]| memchr::memmem::find(&key.to_ascii_lowercase(), &search).is_some();
        let wanted = Vec::from_iter(found.boards.iter().filter(|((key, _), _)| search.is_empty() || is_wanted(key)));
        for (at, (place, node)) in wanted.iter().skip(offset).take(PAGE_ROWS as usize).enumerate() {
            by_node.entry((*node).clone()).or_default().push((at, (*place).clone()));
        }
        let error = found.error.as_ref().map(shown);
        json!({"count": wanted.len(), "pageRows": PAGE_ROWS, "isComplete": found.is_complete, "searchError": error})
    });
    let mut rows = BTreeMap::new();
    for (node, places) in by_node {
        let read = console.connections.with_node(node.as_deref(), |server| {
            let facts = Facts::read(server)?;
            for (at, (key, database)) in &places {
                server.select(*database)?;
                rows.insert(*at, row(server, key, &facts)?);
            }
            Ok(())
        });
        // While one node of a cluster is away, the page still shows the boards of the others.
        match read {
            Err(error) if node.is_some() => {
                rows.extend(places.iter().map(|(at, (key, database))| (*at, Some(unreadable(key, *database, &error)))));
            }
            outcome => outcome?,
        }
    }
    page["boards"] = rows.into_values().flatten().collect();
    Ok(page)
}

pub fn one(console: &Console, place: Place) -> Result<Value> {
    place.visit(console, |server| {
        // This also moves the connection to the board's node, whose settings are then read.
        let info = place.key().info(server)?;
        let facts = Facts::read(server)?;
        describe(server, &place.board.0, info, &facts)
    })
}

/// There is no row for a board that has been deleted since it was found.
fn row(server: &mut Server, key: &[u8], facts: &Facts) -> Result<Option<Value>> {
    let info = match server.attempt(cmd("HOT.INFO").arg(key).arg("JSON"))? {
        Ok(reply) => serde_json::from_str(&redis::from_owned_redis_value::<String>(reply)?)?,
        Err(error) if matches!(error.code(), Some("NOBOARD" | "WRONGTYPE")) => return Ok(None),
        Err(error) => match refusal(error) {
            error if error.is::<Outage>() => return Err(error),
            error => return Ok(Some(unreadable(key, server.database(), &error))),
        },
    };
    describe(server, key, info, facts).map(Some)
}

fn describe(server: &mut Server, key: &[u8], info: Value, facts: &Facts) -> Result<Value> {
    let problems = board_problems(server, key, &Board::deserialize(&info)?, facts)?;
    Ok(json!({
        "key": Id(key.into()).to_string(),
        "db": server.database(),
        "problems": problems,
        "info": info,
        "readAt": jiff::Timestamp::now().as_millisecond(),
    }))
}

fn unreadable(key: &[u8], database: i64, error: &anyhow::Error) -> Value {
    json!({"key": Id(key.into()).to_string(), "db": database, "problems": [shown(format!("{error:#}"))]})
}
