//! The board or the shards that an import fills.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use redis::Cmd;

use super::reader::Reader;
use crate::board::Key;
use crate::cell::decode;
use crate::input::fault::Line;
use crate::input::number::Numbers;
use crate::server::{Server, refusal};

/// Shards may be on different nodes, so their commands are gathered, and then sent one shard at a time.
const BYTES_GATHERED: usize = 4 << 20;
/// Roughly what a command takes besides its row's cells.
const BYTES_PER_COMMAND: usize = 200;

/// Which shards a sheet's rows go to.
#[derive(Clone, Copy)]
pub enum Route {
    /// The shard of the item in the first column.
    ByItem,
    /// The shard whose number is in the first column.
    ByNumber,
    First,
    All,
}

pub struct Targets<'a> {
    pub server: &'a mut Server,
    pub keys: &'a [Key],
}

/// As the clients and the module route it.
pub fn shard_of(item: &[u8], shards: usize) -> usize {
    crc32fast::hash(item) as usize % shards
}

impl Targets<'_> {
    /// `commands` makes a row's commands for one shard, given its index and key.
    pub fn send<const N: usize>(
        &mut self,
        sheet: &mut Reader<N>,
        route: Route,
        mut commands: impl FnMut((usize, &Key), [&[u8]; N], &mut Numbers) -> Result<Vec<Cmd>>,
    ) -> Result<()> {
        let (mut gathered, mut bytes) = (vec![Vec::new(); self.keys.len()], 0);
        sheet.read(|cells, line, numbers| {
            for shard in self.shards_for(route, cells[0], numbers)? {
                for command in commands((shard, &self.keys[shard]), cells, numbers)? {
                    bytes += BYTES_PER_COMMAND + cells.iter().map(|cell| cell.len()).sum::<usize>();
                    gathered[shard].push((line, command));
                }
            }
            if bytes >= BYTES_GATHERED {
                bytes = 0;
                self.flush(&mut gathered)?;
            }
            Ok(())
        })?;
        self.flush(&mut gathered).with_context(|| sheet.name())
    }

    pub fn shards_for(&self, route: Route, first_cell: &[u8], numbers: &mut Numbers) -> Result<Range<usize>> {
        let shard = match route {
            Route::ByItem => shard_of(&decode(first_cell), self.keys.len()),
            Route::ByNumber => {
                let number = numbers.whole(first_cell)?;
                ensure!(number < self.keys.len() as u64, "the export has no shard {number}");
                number as usize
            }
            Route::First => 0,
            Route::All => return Ok(0..self.keys.len()),
        };
        Ok(shard..shard + 1)
    }

    fn flush(&mut self, gathered: &mut [Vec<(u64, Cmd)>]) -> Result<()> {
        for (key, commands) in self.keys.iter().zip(gathered).filter(|(_, commands)| !commands.is_empty()) {
            // This finds the shard's node, and that the board is still there: a write would make a default one.
            key.board(self.server)?;
            let mut pipeline = self.server.pipeline(|line, reply| reply.map(drop).map_err(refusal).context(Line(line)));
            commands.drain(..).try_for_each(|(line, command)| pipeline.push(line, &command))?;
            pipeline.finish()?;
        }
        Ok(())
    }
}
