//! A primary rebuilds a damaged board from the board's own snapshot, and sends that same snapshot to its replicas and
//! its AOF. All then agree again, whatever the broken write did.

use std::time::Instant;

use super::stored::Stored;
use crate::commands::Slot;
use crate::host::api::{Server, contained, metered};
use crate::host::clock::clock_ms;
use crate::host::counters::REBUILDS;
use crate::host::scheduler::Location;
use crate::refusal::quoted;

/// A rebuild blocks the server, so a board that keeps panicking rests this many times as long before the next one.
const REST_PER_REBUILD: i64 = 10;
const RETRY_MS: i64 = 60_000;

pub fn rebuild(server: Server, location: &Location, stored: &mut Stored) {
    let (start, key) = (Instant::now(), &*location.key);
    let Some((chunks, slot, bytes)) = contained(|| copy(&stored.slot)).flatten() else {
        server.warn(&format!("the board {} can't be rebuilt; delete it, or RESTORE a replica's", quoted(key)));
        stored.seldom_used().next_rebuild = clock_ms() + RETRY_MS;
        return;
    };
    // The module's own command keeps the key's expiry, and works even if the server's commands are renamed.
    server.replicate(&[b"HOT.SYNC".into(), key.into(), b"REPLACE".into()]);
    chunks.into_iter().for_each(|chunk| server.replicate(&[b"HOT.LOAD".into(), key.into(), chunk]));
    *stored = *Stored::new(slot, bytes, location.clone());
    stored.seldom_used().next_rebuild = clock_ms() + REST_PER_REBUILD * start.elapsed().as_millis() as i64;
    REBUILDS.add(1);
    server.warn(&format!("the board {} is rebuilt, and sent whole to replicas and the AOF", quoted(key)));
}

/// Returns the snapshot's chunks, the slot that was loaded from them, and that slot's size in bytes.
fn copy(damaged: &Slot) -> Option<(Vec<Vec<u8>>, Slot, isize)> {
    let (mut chunks, mut slot) = (Vec::new(), Slot::Empty);
    damaged.save(&mut |chunk| chunks.push(chunk.to_vec()));
    let (loaded, bytes) = metered(|| chunks.iter().try_for_each(|chunk| slot.take_chunk(chunk)));
    loaded.ok().map(|()| (chunks, slot, bytes))
}
