//! Lists with formulas, filters, spans and groups on the large board: the first read of each, and reading it again.

use anyhow::Result;
use serde_json::json;

use super::catalog::{self, Catalog, DAYS, LEADERS, PAGE, Product};
use crate::batch::{Batch, Expect};
use crate::boards::{KEY, push_view};
use crate::figure::{Figure, Samples};
use crate::probe::Probe;
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows::{self, Row};
use crate::workload::{Actor, VIEW_WEIGHT, View, Workload};

const VIEWS_BETWEEN: usize = 10;

struct List {
    name: &'static str,
    command: &'static str,
    /// The arguments that follow the key.
    arguments: fn() -> Vec<String>,
    expect: fn(&Catalog) -> Expect,
    /// The row that judges the first read.
    row: Row,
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
    row: rows::FIRST_FORMULA,
};

const LISTS: [List; 5] = [
    List {
        name: "`BY`",
        arguments: || top(&["BY", "(view + 5 * like) / (1 + .price)"]),
        expect: |catalog| catalog.top(|product, views| views as f64 / (1.0 + product.price())),
        ..PLAIN
    },
    List {
        name: "a `FILTER` that 1 in 10,000 passes",
        arguments: || top(&["FILTER", ".price == 12.34"]),
        expect: |catalog| catalog.top(|product, views| f64::from(product.cents == 1_234) * views as f64 * VIEW_WEIGHT),
        ..PLAIN
    },
    List {
        name: "`SPAN 7`",
        arguments: || top(&["SPAN", "7"]),
        expect: |catalog| catalog.top(|_, views| (views + DAYS - 1) as f64 * VIEW_WEIGHT),
        row: rows::FIRST_SUM,
        ..PLAIN
    },
    List {
        name: "`HOT.GROUPS` by seller",
        command: "HOT.GROUPS",
        arguments: || groups("seller"),
        expect: |catalog| catalog.groups(|product| vec![product.seller()]),
        row: rows::FIRST_SUM,
    },
    List {
        name: "`HOT.GROUPS` by tag",
        command: "HOT.GROUPS",
        arguments: || groups("tags"),
        expect: |catalog| catalog.groups(Product::tags),
        row: rows::FIRST_SUM,
    },
];

impl List {
    fn read(&self, expect: Expect) -> Batch {
        let mut batch = Batch::default();
        batch.push_with(words![self.command, KEY], &(self.arguments)(), expect);
        batch
    }
}

pub fn first_reads(rig: &mut Rig, probe: &mut Probe, catalog: &Catalog) -> Result<()> {
    let union_millis = rig.union_millis()?;
    let mut time = |rig: &mut Rig, name: &str, read: &Batch| {
        rig.server.empty_cache()?;
        let (millis, hold) = probe.time(&mut rig.server.control, read)?;
        rig.report.add_case(&rows::READ_HOLD, name, hold);
        rig.report.add_case(&rows::FIRST_WAIT, name, millis);
        anyhow::Ok(millis)
    };
    for list in &LISTS {
        let millis = time(rig, list.name, &list.read((list.expect)(catalog)))?;
        rig.report.add_case(&list.row, list.name, millis / union_millis);
    }
    let powers = format!("{}view", "0 * view ** 1.1 + ".repeat(40));
    let costly =
        Batch::of(words!["HOT.TOP", KEY, PAGE, "WITHSCORES", "BY", powers], catalog.top(|_, views| views as f64));
    time(rig, "`BY` with 40 powers", &costly)?;
    let fields = json!({"price": "number", "seller": "text", "listed": "time"});
    let mut redeclared = Batch::of(words!["HOT.DEFINE", KEY, catalog::definition(fields)], Expect::Success);
    redeclared.push(words!["HOT.TOP", KEY, PAGE, "WITHSCORES", "FILTER", ".listed < now"], (PLAIN.expect)(catalog));
    time(rig, "a `FILTER` on a new field", &redeclared).map(drop)
}

/// Each list runs alone, since it would otherwise catch up on the others' views too.
pub fn reads_again(rig: &mut Rig, catalog: &mut Catalog, workload: &Workload) -> Result<()> {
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
        anyhow::Ok(race::reads(&mut rig.server, &[way], 1)?.of(list.name).micros.median())
    };
    for list in &LISTS {
        rig.server.empty_cache()?;
        let (mut own, mut plain) = (Samples::default(), Samples::default());
        for _ in 0..rig.runs {
            plain.push(time(rig, catalog, &PLAIN)?);
            own.push(time(rig, catalog, list)?);
        }
        rig.server.control.run(&list.read((list.expect)(catalog)))?;
        let name = format!("ten views, then {}", list.name);
        rig.report.add_case(&rows::CACHED_LIST, name, Figure::ratio(&own, &plain, " µs"));
    }
    Ok(())
}
