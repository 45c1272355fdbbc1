//! What a board gives back once all that it holds has expired, with no command to prompt it.

use anyhow::Result;
use serde_json::json;

use crate::batch::Expect;
use crate::boards::{self, KEY, five_windows, long_ago, on_event_clock};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    let mut timed_windows = five_windows();
    timed_windows["windows"].as_object_mut().expect("windows are an object").remove("ever");

    for (name, definition) in [("the default board", json!({})), ("calendar, sliding, decay and rising", timed_windows)]
    {
        let mut definition = on_event_clock(definition);
        rig.server.flush()?;
        let before = rig.server.memory()?;
        let mut views = boards::madd(KEY, &definition, &workload.views);
        views.prepare.push(words!["HOT.TICK", KEY, long_ago()], Expect::Success);
        views.load(&rig.server)?;
        rig.server.wait_until_idle()?;
        let peak = rig.server.memory()? - before;

        // On the wall clock, the views are months old.
        definition["clock"] = "wall".into();
        rig.server.control.call(words!["HOT.DEFINE", KEY, definition])?;
        let left = rig.server.memory_after_shrinking(peak / 1000.0)? - before;
        rig.server.control.expect(words!["HOT.CARD", KEY], Expect::Int(0))?;
        rig.report.add_case(&rows::LEFT_AFTER_EXPIRY, name, 100.0 * left / peak);
    }
    Ok(())
}
