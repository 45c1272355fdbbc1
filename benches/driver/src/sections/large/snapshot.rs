//! Saving and loading the large board on one server, and the Lua script's keys on the other.

use anyhow::Result;

use crate::batch::Expect;
use crate::boards::KEY;
use crate::resp::words;
use crate::rig::Rig;
use crate::server::Server;
use crate::workload::{VIEW_WEIGHT, Workload, ranking, top_ten};
use crate::{rows, stock};

/// The server must hold the large board and nothing else.
pub fn run(rig: &mut Rig, workload: &Workload) -> Result<()> {
    stock::check_lua_keys(&mut rig.spare, &workload.views[..5000])?;
    stock::load_lua_keys(&mut rig.spare.control, &workload.views)?;
    let keys = rig.spare.control.call(words!["DBSIZE"])?.int()?;
    let (board, lua) = (save_and_load(&mut rig.server)?, save_and_load(&mut rig.spare)?);

    let top = top_ten(&ranking(&workload.views), VIEW_WEIGHT);
    rig.server.control.expect(words!["HOT.TOP", KEY, 10, "WITHSCORES"], top)?;
    let seen = workload.views[0];
    rig.server.control.expect(words!["HOT.VIEW", KEY, seen.item, seen.actor], Expect::Int(0))?;
    rig.spare.control.expect(words!["DBSIZE"], Expect::Int(keys))?;
    rig.spare.flush()?;

    for (name, (board, lua)) in ["saving", "loading"].into_iter().zip(board.into_iter().zip(lua)) {
        rig.report.add_case(&rows::SNAPSHOT, name, board / lua);
        rig.report.add_case(&rows::SNAPSHOT_TIME, name, board);
    }
    Ok(())
}

/// Returns the CPU seconds of saving and of loading.
fn save_and_load(server: &mut Server) -> Result<[f64; 2]> {
    let saving = server.cpu_of(|server| server.control.call(words!["SAVE"]).map(drop))?;
    // The flush is separate, so that freeing the old data is not counted as loading.
    server.flush()?;
    let loading = server.cpu_of(|server| {
        server.control.call(words!["DEBUG", "RELOAD", "NOSAVE", "NOFLUSH"])?;
        // Whatever loading leaves for the background is part of its cost.
        server.wait_until_idle()
    })?;
    Ok([saving, loading])
}
