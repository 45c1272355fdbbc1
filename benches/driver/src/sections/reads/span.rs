//! Details under `SPAN 365`, where each value is a sum over a year. The board has 10,000 items, with events every day.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use crate::batch::{Batch, Expect};
use crate::boards::{DAY, KEY, long_ago, on_event_clock, tick};
use crate::connection::{Connection, READ_LIMIT};
use crate::figure::{Figure, Samples};
use crate::probe::Probe;
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::workload::Item;

const DAYS: usize = 365;
/// Each item has one event a day for this many of the signals.
const SIGNALS_EACH: usize = 4;

struct Year {
    items: usize,
    signals: usize,
    /// The views that were added to the leader after the board was loaded.
    leader_bonus: usize,
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let mut probe = rig.probe()?;
    for signals in [4, 16] {
        let mut year = Year { items: rig.sized(10_000), signals, leader_bonus: 0 };
        rig.server.flush()?;
        year.load(&mut rig.server.control)?;
        details_against_building(rig, &year)?;
        holds(rig, &mut probe, &mut year)?;
    }
    Ok(())
}

fn details_against_building(rig: &mut Rig, year: &Year) -> Result<()> {
    let count = year.items / 10;
    let list = Batch::of(words!["HOT.TOP", KEY, count, "SPAN", DAYS], Expect::items(year.top(count)));
    let json = Expect::JsonOf(year.top(count).map(|item| item.to_string()).collect());
    let details = Batch::of(words!["HOT.TOP", KEY, count, "SPAN", DAYS, "JSON"], json);
    let (mut building, mut detailing) = (Samples::default(), Samples::default());
    for _ in 0..rig.runs {
        rig.server.empty_cache()?;
        building.push(rig.server.control.time(&list)?);
        detailing.push(rig.server.control.time(&details)?);
    }
    let name = format!("{} signals", year.signals);
    rig.report.add_case(&rows::SPAN_DETAILS, name, Figure::ratio(&detailing, &building, " ms"));
    Ok(())
}

fn holds(rig: &mut Rig, probe: &mut Probe, year: &mut Year) -> Result<()> {
    let (count, control) = (year.items, &mut rig.server.control);
    control.expect(words!["HOT.TOP", KEY, count], Expect::Length(count))?;
    control.expect(words!["HOT.TOP", KEY, count, "SPAN", DAYS], Expect::Length(count))?;
    // A reply can't be written in slices, so the time to write one of this size is excused.
    let (_, plain) = probe.during(|| control.call(words!["HOT.TOP", KEY, count, "JSON"]))?;

    for command in ["HOT.TOP", "HOT.BTOP"] {
        let mut reader = rig.server.connect(0)?;
        // The reader closes inside the probe's time, so that the server stops working on a read that was given up.
        let (json, mut hold) = probe.during(|| match command {
            "HOT.BTOP" => wait_for_change(reader, &mut rig.server.control, year),
            _ => {
                let read = Batch::of(words![command, KEY, count, "SPAN", DAYS, "JSON"], Expect::Success);
                let reply = reader.read_in_time(&read);
                drop(reader);
                reply
            }
        })?;
        json.iter().try_for_each(|json| year.check(json))?;
        hold.excused_millis += plain.busiest_millis;
        let name = format!("`{command}`, {} signals", year.signals);
        rig.report.add_case(&rows::LONG_REPLY_HOLD, name, Figure::from(hold).cut_short_if(json.is_none()));
    }
    Ok(())
}

/// Takes the list by `HOT.BTOP`, asks again and changes the leader. Returns the new list, if every reply came in time.
fn wait_for_change(mut waiter: Connection, writer: &mut Connection, year: &mut Year) -> Result<Option<Reply>> {
    let count = year.items;
    let ask = |etag: &str| Batch::of(words!["HOT.BTOP", KEY, etag, 0, count, "SPAN", DAYS, "JSON"], Expect::Length(2));
    let Some(first) = waiter.read_in_time(&ask("0"))? else { return Ok(None) };
    let again = ask(first.array()?[0].text()?);
    waiter.send(again.bytes())?;
    let early = waiter.receive_within(Duration::from_millis(100))?;
    ensure!(early.is_none(), "HOT.BTOP replied though its list had not changed");
    writer.expect(words!["HOT.ADD", KEY, "s0", Item(count - 1), "guest"], Expect::Int(1))?;
    year.leader_bonus += 1;
    let Some(second) = waiter.receive_within(READ_LIMIT)? else { return Ok(None) };
    again.check(0, &second)?;
    Ok(Some(second.array()?[1].clone()))
}

impl Year {
    fn has_events(&self, number: usize, signal: usize) -> bool {
        (number + signal).is_multiple_of(self.signals / SIGNALS_EACH)
    }

    /// On the last day, item n gets n + 1 more of the first signal, which gives the list its order.
    fn load(&self, connection: &mut Connection) -> Result<()> {
        let signal = |number| (format!("s{number}"), json!({"kind": "count", "dedup": "none"}));
        let signals: Map<String, Value> = (0..self.signals).map(signal).collect();
        let windows = json!({"daily": {"kind": "calendar", "period": "day", "keep": DAYS}});
        connection.call(words!["HOT.DEFINE", KEY, on_event_clock(json!({"signals": signals, "windows": windows}))])?;
        let mut one_day = Batch::default();
        for signal in 0..self.signals {
            let numbers = (0..self.items).filter(|&number| self.has_events(number, signal));
            let pairs = Vec::from_iter(numbers.flat_map(|number| [Item(number).to_string(), "guest".into()]));
            let replies = Expect::Exactly(Reply::Array(vec![Reply::Int(1); pairs.len() / 2]));
            one_day.push_with(words!["HOT.MADD", KEY, format!("s{signal}"), pairs.len() / 2], &pairs, replies);
        }
        let last_day = long_ago();
        for days_ago in (0..DAYS as u64).rev() {
            connection.run(&tick(KEY, last_day - days_ago * DAY))?;
            connection.run(&one_day)?;
        }
        connection.for_each(self.items, |number, batch| {
            batch.push(words!["HOT.ADD", KEY, "s0", Item(number), "guest", "VALUE", number + 1], Expect::Int(1));
        })
    }

    fn top(&self, count: usize) -> impl Iterator<Item = Item> {
        (0..self.items).rev().take(count).map(Item)
    }

    /// Checks the order of the whole list, and every value of every item.
    fn check(&self, json: &Reply) -> Result<()> {
        let list: Vec<Value> = serde_json::from_str(json.text()?).context("the details are not a JSON array")?;
        ensure!(list.len() == self.items, "the list has {} items of {}", list.len(), self.items);
        for (place, (item, details)) in self.top(self.items).zip(&list).enumerate() {
            let last_day = item.0 + 1 + if place == 0 { self.leader_bonus } else { 0 };
            let value =
                |signal| DAYS * usize::from(self.has_events(item.0, signal)) + usize::from(signal == 0) * last_day;
            let values_match = (0..self.signals).all(|signal| details["values"][format!("s{signal}")] == value(signal));
            ensure!(
                values_match && details["item"] == item.to_string().as_str(),
                "wrong details for {item}: {details}"
            );
        }
        Ok(())
    }
}
