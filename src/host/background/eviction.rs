//! This file makes the boards give back the memory that their lists may not keep.

use crate::board::Eviction;
use crate::host::api::{OwnedText, Server, contained};
use crate::host::scheduler::list_memory::{self, Excess};
use crate::host::scheduler::{Ticket, scheduler};
use crate::host::value::OpenKey;

/// Does one slice of eviction. Returns false if there is no excess, or if all of it is pinned.
pub fn go_on(server: Server) -> bool {
    let has_evicted = list_memory::excess().is_some_and(|excess| evict_from_largest(server, excess));
    scheduler().list_memory.is_evicting = has_evicted;
    has_evicted
}

/// Does one slice of eviction, or all of it if the server's next command could evict a key or be refused.
pub fn check(server: Server) {
    while let Some(excess) = list_memory::excess()
        && go_on(server)
        && excess.eviction == Eviction::Emergency
    {}
}

fn evict_from_largest(server: Server, excess: Excess) -> bool {
    let mut passed = None;
    loop {
        let Some((size, own_part)) = scheduler().list_memory.next_to_evict(excess, passed) else { return false };
        if contained(|| evict_from(server, size.1, own_part)) == Some(true) {
            return true;
        }
        passed = Some(size);
    }
}

fn evict_from(server: Server, ticket: Ticket, excess: Excess) -> bool {
    let Some(location) = scheduler().boards.location(ticket) else {
        // The board has been renamed, or is being freed.
        scheduler().boards.note_missing(ticket);
        return false;
    };
    server.select_db(location.db);
    let name = OwnedText::new(&location.key);
    OpenKey::open_unnoticed(server, name.text()).board(ticket).is_some_and(|stored| stored.evict_lists(excess))
}
