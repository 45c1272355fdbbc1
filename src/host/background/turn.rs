//! In one turn of the timer, each kind of work gets the same short share, and then the server serves its clients again.

use std::time::{Duration, Instant};

use super::{board_cron, eviction, search};
use crate::host::api::Server;
use crate::host::scheduler::{WaiterQueue, scheduler};
use crate::host::waiting::Caller;

/// Work is done in steps, and no further step begins after this long.
const SHARE: Duration = Duration::from_micros(500);

pub fn run(server: Server) {
    for_one_share(|| board_cron::run_next(server));
    for_one_share(|| search::go_on(server));
    for_one_share(|| eviction::go_on(server));
    scheduler().waiting.start_round_if_due();
    for queue in [WaiterQueue::Reads, WaiterQueue::Watches, WaiterQueue::Round] {
        let mut caller = Caller::new(server);
        for_one_share(|| {
            let Some(group) = scheduler().waiting.next_in(queue) else { return false };
            caller.attend_to(group, || eviction::go_on(server));
            caller.has_calls_left()
        });
    }
}

/// `step` returns false when it has no more to do.
fn for_one_share(mut step: impl FnMut() -> bool) {
    let deadline = Instant::now() + SHARE;
    while step() && Instant::now() < deadline {}
}
