//! Lists with formulas, filters, spans and groups on the large board: the first read of each, and reading it again.

mod catalog;
mod gravity;
mod personal;

use anyhow::Result;
use serde_json::json;

use self::catalog::{Catalog, DAYS, LEADERS, PAGE, Product};
use super::lists::ASKED_AGAIN;
use crate::batch::{Batch, Expect};
use crate::boards::{KEY, push_view};
use crate::figure::{Samples, Target};
use crate::probe::{HOLD, Waits};
use crate::race::{self, Way};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::server::Server;
use crate::stock;
use crate::workload::{Actor, VIEW_WEIGHT, View, Workload, ranked};

const ONE_PERIOD: Target = Target::at_most(0.1).aiming(0.02);
const SUMMED: Target = Target::at_most(0.15).aiming(0.03);
const VIEWS_BETWEEN: usize = 10;

struct List {
    name: &'static str,
    command: &'static str,
    /// After the key.
    arguments: fn() -> Vec<String>,
    expect: fn(&Catalog) -> Expect,
    /// The sorted sets in the union that it is held against.
    sets: usize,
    target: Target,
}

fn top(options: &[&str]) -> Vec<String> {
    [PAGE.to_string(), "WITHSCORES".into()].into_iter().chain(options.iter().map(|word| word.to_string())).collect()
}

fn groups(field: &str) -> Vec<String> {
    vec![field.into(), PAGE.to_string(), "TOP".into(), LEADERS.to_string()]
}

const PLAIN: List = List {
    name: "plain",
    command: "HOT.TOP",
    arguments: || top(&[]),
    expect: |catalog| catalog.top(|_, views| views as f64 * VIEW_WEIGHT),
    sets: 2,
    target: ONE_PERIOD,
};

const LISTS: [List; 5] = [
    List {
        name: "BY",
        arguments: || top(&["BY", "(view + 5 * like) / (1 + .price)"]),
        expect: |catalog| catalog.top(|product, views| views as f64 / (1.0 + product.price())),
        ..PLAIN
    },
    List {
        name: "FILTER that 1 in 10,000 passes",
        arguments: || top(&["FILTER", ".price == 12.34"]),
        expect: |catalog| catalog.top(|product, views| f64::from(product.cents == 1_234) * views as f64 * VIEW_WEIGHT),
        ..PLAIN
    },
    List {
        name: "SPAN 7",
        arguments: || top(&["SPAN", "7"]),
        expect: |catalog| catalog.top(|_, views| (views + DAYS - 1) as f64 * VIEW_WEIGHT),
        sets: DAYS,
        target: SUMMED,
        ..PLAIN
    },
    List {
        name: "HOT.GROUPS by seller",
        command: "HOT.GROUPS",
        arguments: || groups("seller"),
        expect: |catalog| catalog.groups(|product| vec![product.seller()]),
        target: SUMMED,
        ..PLAIN
    },
    List {
        name: "HOT.GROUPS by tag",
        command: "HOT.GROUPS",
        arguments: || groups("tags"),
        expect: |catalog| catalog.groups(Product::tags),
        target: SUMMED,
        ..PLAIN
    },
];

impl List {
    fn read(&self, expect: Expect) -> Batch {
        let mut batch = Batch::default();
        batch.push_with(words![self.command, KEY], &(self.arguments)(), expect);
        batch
    }
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let workload = rig.large();
    let mut catalog = Catalog::new(&workload);
    let unions = time_unions(rig, &catalog)?;
    rig.server.flush()?;
    catalog.load(&mut rig.server.control, &workload)?;
    first_reads(rig, &catalog, &unions)?;
    personal::run(rig, &catalog, &workload)?;
    reads_again(rig, &mut catalog, &workload)?;
    gravity::run(rig, &catalog, unions[0].median())?;
    rig.server.flush()
}

/// Of two sorted sets, and of seven.
fn time_unions(rig: &mut Rig, catalog: &Catalog) -> Result<[Samples; 2]> {
    progress("the unions");
    rig.server.flush()?;
    let days = Vec::from_iter((0..DAYS).map(|day| format!("day:{day}")));
    stock::load_sorted_set(&mut rig.server.control, &days[0], &ranked(catalog.views.iter().copied()))?;
    days[1..].iter().try_for_each(|day| rig.server.control.call(words!["COPY", days[0], day]).map(drop))?;
    let mut time = |sets: usize| stock::time_union(&mut rig.server, &days[..sets], catalog.views.len(), rig.runs);
    Ok([time(2)?, time(DAYS)?])
}

fn empty_cache(server: &mut Server) -> Result<()> {
    server.control.call(words!["CONFIG", "SET", "hot.cache-memory", "0"])?;
    server.wait_for("hot", "hot_cache_memory", "0")?;
    server.control.call(words!["CONFIG", "SET", "hot.cache-memory", "64mb"])?;
    server.wait_until_idle()
}

fn first_reads(rig: &mut Rig, catalog: &Catalog, [of_two, of_seven]: &[Samples; 2]) -> Result<()> {
    progress("first reads");
    let mut probe = rig.probe()?;
    let mut time = |server: &mut Server, batch: &Batch, runs: usize| {
        let (mut millis, mut worst) = (Samples::default(), Waits::default());
        for _ in 0..runs {
            empty_cache(server)?;
            worst = worst.worst(probe.during(|| server.control.time(batch).map(|taken| millis.push(taken)))?);
        }
        anyhow::Ok((millis, worst))
    };
    let mut rows = Vec::new();
    for list in &LISTS {
        rows.push((list.name, time(&mut rig.server, &list.read((list.expect)(catalog)), rig.runs)?));
    }
    let powers = format!("{}view", "0 * view ** 1.1 + ".repeat(40));
    let costly =
        Batch::of(words!["HOT.TOP", KEY, PAGE, "WITHSCORES", "BY", powers], catalog.top(|_, views| views as f64));
    rows.push(("BY with 40 powers", time(&mut rig.server, &costly, 1)?));
    let fields = json!({"price": "number", "seller": "text", "listed": "time"});
    let mut redeclared = Batch::of(words!["HOT.DEFINE", KEY, catalog::definition(fields)], Expect::Success);
    redeclared.push(words!["HOT.TOP", KEY, PAGE, "WITHSCORES", "FILTER", ".listed < now"], (PLAIN.expect)(catalog));
    rows.push(("FILTER on a field just added", time(&mut rig.server, &redeclared, 1)?));

    let report = &mut rig.report;
    report.table("shop-time", "The wait for a list's first read");
    report.show("ZUNIONSTORE of two sorted sets", of_two, " ms");
    report.show("ZUNIONSTORE of seven", of_seven, " ms");
    rows.iter().for_each(|(name, (millis, _))| report.show(name, millis, " ms"));
    report.table("shop", "The same over the union");
    for (list, (name, (millis, _))) in LISTS.iter().zip(&rows) {
        let union = if list.sets == DAYS { of_seven } else { of_two }.median();
        report.judge(name, &Samples(millis.0.iter().map(|millis| millis / union).collect()), "×", list.target);
    }
    report.table("shop-stalls", "Longest wait of a second connection meanwhile");
    rows.iter().for_each(|(name, (_, waits))| report.judge(name, &Samples::one(waits.longest_millis), " ms", HOLD));
    report.table("shop-busy", "The most of one wait that the server spent running");
    rows.iter().for_each(|(name, (_, waits))| report.show(name, &Samples::one(waits.busiest_millis), " ms"));
    Ok(())
}

/// Each list runs alone, since it would otherwise catch up on the others' views too.
fn reads_again(rig: &mut Rig, catalog: &mut Catalog, workload: &Workload) -> Result<()> {
    progress("reading again");
    let (reads, mut next_actor) = (rig.sized(5_000), 2 * workload.population);
    let mut time = |rig: &mut Rig, catalog: &mut Catalog, list: &List| {
        let with_new_actor = |(view, actor): (&View, usize)| View { actor: Actor(actor), counts: true, ..*view };
        let views =
            Vec::from_iter(workload.sequel[..reads * VIEWS_BETWEEN].iter().zip(next_actor..).map(with_new_actor));
        next_actor += views.len();
        catalog.count(&views);
        let arguments = (list.arguments)();
        let mut way = Way::new(list.name, reads, |index, batch| {
            views[index * VIEWS_BETWEEN..][..VIEWS_BETWEEN].iter().for_each(|view| push_view(KEY, *view, batch));
            batch.push_with(words![list.command, KEY], &arguments, Expect::Success);
        });
        way.prepare = list.read(Expect::Success);
        anyhow::Ok(race::reads(&mut rig.server, &[way], 1)?.0[0].micros.median())
    };
    let mut rows = Vec::new();
    for list in &LISTS {
        empty_cache(&mut rig.server)?;
        let (mut own, mut plain) = (Samples::default(), Samples::default());
        for _ in 0..rig.runs {
            plain.push(time(rig, catalog, &PLAIN)?);
            own.push(time(rig, catalog, list)?);
        }
        rig.server.control.run(&list.read((list.expect)(catalog)))?;
        rows.push((list.name, own.over(&plain), own));
    }
    rig.report.table("shop-again-time", "Ten views, then the same list again");
    rows.iter().for_each(|(name, _, micros)| rig.report.show(name, micros, " µs"));
    rig.report.table("shop-again", "The same over ten views and a plain top 20");
    rows.iter().for_each(|(name, ratio, _)| rig.report.judge(name, ratio, "×", ASKED_AGAIN));
    Ok(())
}
