//! Which board a request is about.

use anyhow::Result;
use redis::Cmd;
use serde::Deserialize;
use serde_json::Value;

use super::Console;
use super::id::Id;
use crate::board::Key;
use crate::server::Server;

#[derive(Deserialize)]
pub struct Place {
    pub board: Id,
    /// The database. It is text, as everything in a URL is.
    db: Option<String>,
}

impl Place {
    pub fn key(&self) -> Key {
        Key::from(self.board.0.as_slice())
    }

    pub fn command(&self, name: &str) -> Cmd {
        self.key().command(name)
    }

    pub fn visit(&self, console: &Console, work: impl FnOnce(&mut Server) -> Result<Value>) -> Result<Value> {
        console.connections.with_server(|server| self.select(server).and_then(|()| work(server)))
    }

    pub fn change(&self, console: &Console, work: impl FnOnce(&mut Server) -> Result<Value>) -> Result<Value> {
        console.connections.with_primary(|server| self.select(server).and_then(|()| work(server)))
    }

    fn select(&self, server: &mut Server) -> Result<()> {
        server.select(whole_number("db", self.db.as_deref())?.unwrap_or(0).into())
    }

    /// The keys of all shards, if this board is one of a split board's, and otherwise its own key.
    pub fn with_other_shards(&self, server: &mut Server) -> Result<Vec<Key>> {
        let shard = &self.key().board(server)?.definition["shard"];
        let name = self.board.0.strip_suffix(format!(":{}", shard["index"]).as_bytes());
        Ok(match name.zip(shard["of"].as_u64()) {
            Some((name, count)) => (0..count).map(|index| Key::from(name).shard(index)).collect(),
            None => vec![self.key()],
        })
    }
}

pub fn whole_number(name: &str, text: Option<&str>) -> Result<Option<u32>> {
    text.map(|text| text.parse().map_err(|_| anyhow::anyhow!("{name} must be a whole number"))).transpose()
}
