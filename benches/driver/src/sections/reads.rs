//! `HOT.TOP` against `ZREVRANGE`, and its narrowed forms against the plain one.

use anyhow::Result;
use serde_json::json;

use super::large;
use crate::batch::{Batch, Expect};
use crate::boards::{self, KEY};
use crate::figure::{Samples, Target};
use crate::race::{self, Way};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::stock::{self, FLOOR, SORTED_SET};
use crate::workload::{Item, VIEW_WEIGHT, ranking, scored};

type List = [(Item, usize)];

const AGAINST_ZREVRANGE: Target = Target::at_most(1.15).aiming(1.0);
const AGAINST_PLAIN: Target = Target::at_most(2.0).aiming(1.2);
const PLAIN: &str = "HOT.TOP 10";
const SCORED: &str = "formulas";
const MOSTLY_INVISIBLE: &str = "sold-out";

pub fn on_standard(rig: &mut Rig) -> Result<()> {
    let workload = rig.standard();
    rig.server.flush()?;
    boards::madd(KEY, &json!({}), &workload.views).load(&rig.server)?;
    let list = ranking(&workload.views);
    rig.report.table("top", "Reads of the standard board");
    against_sorted_set(rig, KEY, &list)?;
    with_a_score(rig, &list)?;
    recipe(rig, &list)?;
    narrowed(rig, KEY, &list)
}

pub fn on_large(rig: &mut Rig) -> Result<()> {
    let workload = large::ensure_board(rig)?;
    let list = ranking(&workload.views);
    rig.report.table("large-top", "Reads of the large board");
    against_sorted_set(rig, large::KEY, &list)?;
    narrowed(rig, large::KEY, &list)
}

/// Repeats one read. Its whole reply is checked once, and its length every time.
pub fn repeated<'a>(name: &str, times: usize, command: &str, length: usize, exactly: Expect) -> Way<'a> {
    let command: Vec<String> = command.split_whitespace().map(String::from).collect();
    let mut prepare = Batch::default();
    prepare.push_with(&[], &command, exactly);
    let way = Way::new(name, times, move |_, batch| batch.push_with(&[], &command, Expect::Length(length)));
    Way { prepare, ..way }
}

fn first_ten<'a>(list: impl IntoIterator<Item = &'a (Item, usize)>) -> Expect {
    Expect::items(list.into_iter().take(10).map(|entry| entry.0))
}

fn against_sorted_set(rig: &mut Rig, key: &str, list: &List) -> Result<()> {
    stock::load_sorted_set(&mut rig.server.control, SORTED_SET, list)?;
    rig.server.wait_until_idle()?;
    for (count, times, option) in
        [(10, 100_000, ""), (10, 50_000, " WITHSCORES"), (200, 10_000, ""), (200, 4_000, " WITHSCORES")]
    {
        let top = &list[..count];
        let (length, exactly) = match option {
            "" => (count, Expect::items(top.iter().map(|entry| entry.0))),
            _ => (2 * count, scored(top, VIEW_WEIGHT)),
        };
        let (name, times) = (format!("HOT.TOP {count}{option}"), rig.sized(times));
        let range = format!("ZREVRANGE {SORTED_SET} 0 {}{option}", count - 1);
        let ways = [
            repeated(&name, times, &format!("HOT.TOP {key} {count}{option}"), length, exactly),
            // A sorted set breaks ties the other way.
            repeated("ZREVRANGE", times, &range, length, Expect::Length(length)),
            repeated(FLOOR, times, &format!("FLOOR.TOP {key} {count}{option}"), length, Expect::Length(length)),
        ];
        let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
        rig.report.show(&name, &costs.of(&name).micros, " µs");
        rig.report.compare(format_args!("{name} over ZREVRANGE"), &costs, [&name, "ZREVRANGE"], AGAINST_ZREVRANGE);
    }
    Ok(())
}

fn with_a_score(rig: &mut Rig, list: &List) -> Result<()> {
    rig.server.control.call(words!["COPY", KEY, SCORED])?;
    rig.server.control.call(words!["HOT.DEFINE", SCORED, boards::with_a_score()])?;
    for option in ["", " WITHSCORES"] {
        let (times, length) = (rig.sized(50_000), if option.is_empty() { 10 } else { 20 });
        let exactly = if option.is_empty() { first_ten(list) } else { scored(&list[..10], VIEW_WEIGHT) };
        let ways = [
            repeated(SCORED, times, &format!("HOT.TOP {SCORED} 10{option}"), length, exactly),
            repeated(
                "ZREVRANGE",
                times,
                &format!("ZREVRANGE {SORTED_SET} 0 9{option}"),
                length,
                Expect::Length(length),
            ),
        ];
        let ratio = race::reads(&mut rig.server, &ways, rig.runs)?.time_ratio(SCORED, "ZREVRANGE");
        rig.report.judge(format_args!("HOT.TOP 10{option} by a score, over ZREVRANGE"), &ratio, "×", AGAINST_ZREVRANGE);
    }
    rig.server.control.call(words!["DEL", SCORED]).map(drop)
}

/// Merges the views with likes of a tenth of the items.
fn recipe(rig: &mut Rig, list: &List) -> Result<()> {
    stock::load_sorted_set(&mut rig.server.control, "likes", &list[..list.len() / 10])?;
    let mut read = Batch::default();
    stock::merge_and_read(SORTED_SET, "likes", &mut read);
    let mut millis = Samples::default();
    for _ in 0..rig.runs {
        millis.push(rig.server.cpu_of(|server| server.control.run(&read))? * 1e3);
    }
    rig.report.show("the recipe's top 10: ZUNIONSTORE, then ZREVRANGE", &millis, " ms");
    Ok(())
}

fn narrowed(rig: &mut Rig, key: &str, list: &List) -> Result<()> {
    progress("tagging and hiding items");
    // Small enough in a shrunken run for every tag to hold a few items.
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
    let top =
        |name, key, options: &str, exactly| repeated(name, times, &format!("HOT.TOP {key} 10 {options}"), 10, exactly);
    let of_tag = |tag: usize| list.iter().skip(tag).step_by(tags).take(10);
    let mut each_tag = Way::new("each of 10,000 tags in turn", times, |index, batch| {
        // In no order, as requests come.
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
        top("OFFSET 50000", key, &format!("OFFSET {offset}"), first_ten(&list[offset..])),
        top("99% of the items invisible", MOSTLY_INVISIBLE, "", first_ten(list.iter().skip(99).step_by(100))),
    ];
    let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
    for (way, target) in ways[1..].iter().zip([AGAINST_PLAIN; 4].into_iter().chain([Target::at_most(2.0)])) {
        let label = format!("top 10 with {}, over a plain one", way.name);
        rig.report.judge(label, &costs.time_ratio(&way.name, PLAIN), "×", target);
    }
    rig.server.flush()
}
