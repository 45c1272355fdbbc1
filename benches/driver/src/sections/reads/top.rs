//! `HOT.TOP` against `ZREVRANGE`, and its narrowed forms against the plain one.

use anyhow::Result;

use crate::batch::Expect;
use crate::boards::{self, KEY};
use crate::race::{self, FLOOR, Way};
use crate::resp::{Reply, words};
use crate::rig::Rig;
use crate::rows;
use crate::stock::{self, SORTED_SET};
use crate::workload::{Item, VIEW_WEIGHT, ranking, scored};

type List = [(Item, usize)];

const PLAIN: &str = "plain";
const ZREVRANGE: &str = "ZREVRANGE";
const MOSTLY_INVISIBLE: &str = "sold-out";

/// A board whose default window is read, so that `HOT.TOP` has no more arguments than it needs.
struct Window {
    name: &'static str,
    key: &'static str,
    /// The scores of a decay or rising window depend on the moment, so only its length and its leader are checked.
    has_fixed_scores: bool,
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    let mut definition = boards::five_windows();
    definition["windows"]["formula"] = boards::with_a_score()["windows"]["today"].take();
    boards::madd(KEY, &definition, views).load(&rig.server)?;
    let windows = [
        Window { name: "calendar", key: "today", has_fixed_scores: true },
        Window { name: "sliding", key: "24h", has_fixed_scores: true },
        Window { name: "decay", key: "trending", has_fixed_scores: false },
        Window { name: "rising", key: "rising", has_fixed_scores: false },
        Window { name: "total", key: "ever", has_fixed_scores: true },
        Window { name: "a `score`", key: "formula", has_fixed_scores: true },
    ];
    for Window { key, .. } in &windows {
        definition["default_window"] = (*key).into();
        rig.server.control.call(words!["COPY", KEY, key])?;
        rig.server.control.call(words!["HOT.DEFINE", key, definition])?;
    }
    let list = ranking(views);
    against_sorted_set(rig, &windows, &list)?;
    narrowed(rig, rows::STANDARD_BOARD, KEY, &list)
}

pub fn on_large_board(rig: &mut Rig, key: &'static str, list: &List) -> Result<()> {
    let name = "the large board";
    against_sorted_set(rig, &[Window { name, key, has_fixed_scores: true }], list)?;
    narrowed(rig, name, key, list)
}

fn first_ten<'a>(list: impl IntoIterator<Item = &'a (Item, usize)>) -> Expect {
    Expect::items(list.into_iter().take(10).map(|entry| entry.0))
}

fn against_sorted_set(rig: &mut Rig, windows: &[Window], list: &List) -> Result<()> {
    stock::load_sorted_set(&mut rig.server.control, SORTED_SET, list)?;
    rig.server.wait_until_idle()?;
    for (count, times, option) in
        [(10, 50_000, ""), (10, 25_000, " WITHSCORES"), (200, 5_000, ""), (200, 2_000, " WITHSCORES")]
    {
        let (top, times) = (&list[..count], rig.sized(times));
        let (length, exactly) = match option {
            "" => (count, Expect::items(top.iter().map(|entry| entry.0))),
            _ => (2 * count, scored(top, VIEW_WEIGHT)),
        };
        let mut leader_first = vec![Expect::Success; length];
        leader_first[0] = Expect::Exactly(Reply::Text(top[0].0.to_string()));
        let read = |name, command: String, expect| Way::repeated(name, times, &(command + option), length, expect);
        let mut ways = vec![
            // A sorted set breaks ties the other way.
            read(ZREVRANGE, format!("ZREVRANGE {SORTED_SET} 0 {}", count - 1), Expect::Length(length)),
            read(FLOOR, format!("FLOOR.TOP {KEY} {count}"), Expect::Length(length)),
        ];
        for Window { name, key, has_fixed_scores } in windows {
            let expect = if *has_fixed_scores { exactly.clone() } else { Expect::Each(leader_first.clone()) };
            ways.push(read(name, format!("HOT.TOP {key} {count}"), expect));
        }
        let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
        for Window { name, .. } in windows {
            let case = format!("{name}, top {count}{}", if option.is_empty() { "" } else { " with scores" });
            rig.report.add_case(&rows::TOP, &case, costs.time_ratio_with_floor(name, ZREVRANGE));
            if case == rows::CALENDAR_TOP_TEN {
                rig.report.add_case(&rows::READ_TIME, "`HOT.TOP 10`", costs.of(name).micros.clone());
            }
        }
    }
    Ok(())
}

fn narrowed(rig: &mut Rig, board: &str, key: &str, list: &List) -> Result<()> {
    // A smaller run has fewer tags, so that every tag still has a few items.
    let tags = rig.sized(10_000);
    let control = &mut rig.server.control;
    control.call(words!["COPY", key, MOSTLY_INVISIBLE])?;
    control.for_each(list.len(), |place, batch| {
        let mut own = vec![format!("tag:{}", place % tags)];
        own.extend((place % 20 == 19).then(|| "twentieth".into()));
        own.extend((place >= list.len() - 10).then(|| "bottom".into()));
        batch.push_with(words!["HOT.SET", key, list[place].0, "TAGS", own.len()], &own, Expect::Int(1));
        if place % 100 != 99 {
            batch.push(words!["HOT.SET", MOSTLY_INVISIBLE, list[place].0, "AVAILABLE", 0], Expect::Int(1));
        }
    })?;
    rig.server.wait_until_idle()?;

    let times = rig.sized(50_000);
    let offset = rig.sized(50_000);
    let top = |name, key, options: &str, exactly| {
        Way::repeated(name, times, &format!("HOT.TOP {key} 10 {options}"), 10, exactly)
    };
    let of_tag = |tag: usize| list.iter().skip(tag).step_by(tags).take(10);
    let mut each_tag = Way::new("each of 10,000 tags in turn", times, |index, batch| {
        // The tags come in no order, as requests do.
        let tag = index * 7919 % tags;
        batch.push(words!["HOT.TOP", key, 10, "TAG", format!("tag:{tag}")], Expect::Length(of_tag(tag).len()));
    });
    for tag in 0..tags {
        each_tag.prepare.push(words!["HOT.TOP", key, 10, "TAG", format!("tag:{tag}")], first_ten(of_tag(tag)));
    }
    let ways = [
        top(PLAIN, key, "", first_ten(list)),
        top("a tag on 5% of the items", key, "TAG twentieth", first_ten(list.iter().skip(19).step_by(20))),
        top("a tag on the last ten items", key, "TAG bottom", first_ten(&list[list.len() - 10..])),
        each_tag,
        top("`OFFSET 50000`", key, &format!("OFFSET {offset}"), first_ten(&list[offset..])),
        top("99% of the items invisible", MOSTLY_INVISIBLE, "", first_ten(list.iter().skip(99).step_by(100))),
    ];
    let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
    for Way { name, .. } in &ways[1..] {
        rig.report.add_case(&rows::NARROWED_TOP, format!("{board}, {name}"), costs.time_ratio(name, PLAIN));
    }
    Ok(())
}
