//! Saving and loading the large board on one server, and the Lua script's keys on the other.

use anyhow::Result;

use super::large::{self, KEY};
use crate::batch::Expect;
use crate::figure::{Samples, Target};
use crate::report::progress;
use crate::resp::words;
use crate::rig::{Durability, Rig};
use crate::server::Server;
use crate::stock;
use crate::workload::{VIEW_WEIGHT, ranking, top_ten};

#[derive(Default)]
struct Seconds {
    save: Samples,
    load: Samples,
}

pub fn run(rig: &mut Rig) -> Result<()> {
    rig.set_durability(Durability::default())?;
    let workload = large::ensure_board(rig)?;
    progress("loading the Lua script's keys");
    stock::check_lua_keys(&mut rig.spare, &workload.views[..5000])?;
    stock::load_lua_keys(&mut rig.spare.control, &workload.views)?;
    let keys = rig.spare.control.call(words!["DBSIZE"])?.int()?;

    let (mut board, mut lua) = (Seconds::default(), Seconds::default());
    for run in 1..=rig.runs {
        progress(format_args!("run {run} of {}", rig.runs));
        save_and_load(&mut rig.server, &mut board)?;
        save_and_load(&mut rig.spare, &mut lua)?;
    }
    let top = top_ten(&ranking(&workload.views), VIEW_WEIGHT);
    rig.server.control.expect(words!["HOT.TOP", KEY, 10, "WITHSCORES"], top)?;
    let seen = workload.views[0];
    rig.server.control.expect(words!["HOT.VIEW", KEY, seen.item, seen.actor], Expect::Int(0))?;
    rig.spare.control.expect(words!["DBSIZE"], Expect::Int(keys))?;
    rig.spare.flush()?;

    rig.report.table("snapshot", "The large board in an RDB file");
    for (name, board, lua) in [("saving", &board.save, &lua.save), ("loading", &board.load, &lua.load)] {
        rig.report.show(name, board, " s");
        rig.report.judge(
            format_args!("{name}, over the Lua script's keys"),
            &board.over(lua),
            "×",
            Target::at_most(1.0),
        );
    }
    Ok(())
}

fn save_and_load(server: &mut Server, seconds: &mut Seconds) -> Result<()> {
    seconds.save.push(server.cpu_of(|server| server.control.call(words!["SAVE"]).map(drop))?);
    // Flushed apart, so that freeing the old data is not counted as loading.
    server.flush()?;
    seconds.load.push(server.cpu_of(|server| {
        server.control.call(words!["DEBUG", "RELOAD", "NOSAVE", "NOFLUSH"])?;
        // Whatever loading leaves for the background is part of its cost.
        server.wait_until_idle()
    })?);
    Ok(())
}
