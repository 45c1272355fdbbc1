//! A `FILTER` whose parameters are six arrays of 10,000 long ids, on a board of 20,000 items.

use anyhow::Result;
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards::{KEY, without_dedup};
use crate::figure::Figure;
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::workload::Actor;

const ARRAYS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// Two UUIDs make an id of 73 bytes.
fn long_id(number: usize) -> String {
    format!("{}/{}", Actor(2 * number), Actor(2 * number + 1))
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let (mut probe, items, length) = (rig.probe()?, rig.sized(20_000), rig.sized(10_000));
    rig.server.control.call(words!["HOT.DEFINE", KEY, without_dedup()])?;
    rig.server.control.for_each(items, |number, batch| {
        batch.push(words!["HOT.ADD", KEY, "view", long_id(number), "guest", "VALUE", number + 1], Expect::Int(1));
    })?;

    // Each array names one item at the bottom of the list, so the filter must look at every item.
    let parameters = ARRAYS.iter().enumerate().flat_map(|(array, name)| {
        let unknown = (1..length).map(|place| items + array * length + place);
        let ids = Vec::from_iter(unknown.chain([array]).map(long_id));
        ["PARAM".into(), name.to_string(), json!(ids).to_string()]
    });
    let filter = ARRAYS.map(|name| format!("item in ${name}")).join(" or ");
    let (mut read, page) = (Batch::default(), Expect::items((0..ARRAYS.len()).rev().map(long_id)));
    read.push_with(words!["HOT.TOP", KEY, 10, "FILTER", filter], &Vec::from_iter(parameters), page);

    let mut reader = rig.server.connect(0)?;
    // The reader closes inside the probe's time, so that the server stops working on a read that was given up.
    let (reply, hold) = probe.during(move || reader.read_in_time(&read))?;
    let hold = Figure::from(hold).cut_short_if(reply.is_none());
    rig.report.add_case(&rows::READ_HOLD, "a `FILTER` with six arrays of 10,000 ids", hold);
    Ok(())
}
