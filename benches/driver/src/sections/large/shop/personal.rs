//! A page for one viewer: under a price, not yet seen, two a seller, with data and flags, as JSON.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;

use super::catalog::{Catalog, PAGE};
use crate::batch::{Batch, Expect};
use crate::boards::KEY;
use crate::race::{self, Costs, TURNS, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::stock::{self, LUA};
use crate::workload::{Actor, Item, Workload, ranked};

const MOST_EACH: usize = 2;
const MODULE: &str = "HOT.TOP";
/// A slow module is timed on fewer viewers, so that one run of one filter stays near this time.
const RUN_SECONDS: f64 = 2.0;

/// The page that each viewer must get under one price.
struct Pages {
    most_price: f64,
    by_viewer: Vec<Expect>,
}

impl Pages {
    fn under(most_price: f64, catalog: &Catalog, list: &[(Item, usize)], seen: &[Vec<Item>]) -> Self {
        let product = |item: &Item| &catalog.products[item.0];
        let cheap = Vec::from_iter(list.iter().map(|entry| entry.0).filter(|item| product(item).price() < most_price));
        let page_for = |seen: &Vec<Item>| {
            let mut taken = HashMap::new();
            let passes = |item: &&Item| {
                seen.iter().all(|seen| seen.0 != item.0)
                    && *taken.entry(product(item).seller).and_modify(|taken| *taken += 1).or_insert(1) <= MOST_EACH
            };
            Expect::JsonOf(cheap.iter().filter(passes).take(PAGE).map(|item| item.to_string()).collect())
        };
        Pages { most_price, by_viewer: seen.iter().map(page_for).collect() }
    }

    fn push_read(&self, viewer: usize, batch: &mut Batch) {
        let head = words!["HOT.TOP", KEY, PAGE, "CAP", "seller", MOST_EACH, "FOR", Actor(viewer), "JSON"];
        let filter = words!["FILTER", ".price < $most and not mine.view", "PARAM", "most", self.most_price];
        batch.push_with(head, filter, self.by_viewer[viewer].clone());
    }
}

pub fn run(rig: &mut Rig, catalog: &Catalog, workload: &Workload) -> Result<()> {
    let list = ranked(catalog.views.iter().copied());
    let mut seen = vec![Vec::new(); rig.sized(10_000)];
    for view in workload.views.iter().filter(|view| view.counts) {
        if let Some(items) = seen.get_mut(view.actor.0) {
            items.push(view.item);
        }
    }
    // The prices are spread evenly from 0 to 100, in cents.
    let under = |most_price| Pages::under(most_price, catalog, &list, &seen);
    with_strict_filters(rig, [("1 in 10", under(10.0)), ("1 in 100", under(1.0)), ("1 in 10,000", under(0.01))])?;
    against_lua(rig, catalog, &list, &seen, &under(50.0))
}

/// Compares the other filters with the first. No viewer asks for the same page twice.
fn with_strict_filters(rig: &mut Rig, filters: [(&str, Pages); 3]) -> Result<()> {
    const UNTIMED_VIEWERS: usize = 10;
    let viewers_per_run = (filters[0].1.by_viewer.len() - UNTIMED_VIEWERS) / rig.runs;
    let mut affordable = Vec::new();
    for (_, pages) in &filters {
        // The first viewer may build a list that the others share. The next viewers show how slow a page is.
        rig.server.control.for_each(1, |viewer, batch| pages.push_read(viewer, batch))?;
        let started = Instant::now();
        rig.server.control.for_each(UNTIMED_VIEWERS - 1, |index, batch| pages.push_read(1 + index, batch))?;
        let seconds_each = started.elapsed().as_secs_f64() / (UNTIMED_VIEWERS - 1) as f64;
        affordable.push(((RUN_SECONDS / seconds_each) as usize).clamp(TURNS, viewers_per_run));
    }
    let mut costs = Costs::default();
    for run in 0..rig.runs {
        let first = UNTIMED_VIEWERS + run * viewers_per_run;
        let ways = filters.iter().zip(&affordable).map(|((name, pages), &viewers)| {
            Way::new(name, viewers, move |index, batch| pages.push_read(first + index, batch))
        });
        costs.add_run(&mut rig.server, &Vec::from_iter(ways))?;
    }
    for (name, _) in &filters[1..] {
        rig.report.add_case(&rows::STRICT_FILTER, name, costs.time_ratio(name, filters[0].0));
    }
    Ok(())
}

fn against_lua(
    rig: &mut Rig,
    catalog: &Catalog,
    list: &[(Item, usize)],
    seen: &[Vec<Item>],
    pages: &Pages,
) -> Result<()> {
    let viewers = seen.len();
    let control = &mut rig.server.control;
    // A sorted set breaks ties the other way round, so its scores have none near the top.
    let untied = Vec::from_iter(
        list.iter().enumerate().map(|(rank, (item, views))| (*item, views + 1_000usize.saturating_sub(rank))),
    );
    stock::load_sorted_set(control, "ranking", &untied)?;
    control.for_each(list.len(), |index, batch| {
        let (product, item) = (&catalog.products[index], Item(index));
        for (hash, value) in
            [("prices", product.price().to_string()), ("sellers", product.seller()), ("data", product.data(item))]
        {
            batch.push(words!["HSET", hash, item, value], Expect::Int(1));
        }
    })?;
    control.for_each(viewers, |viewer, batch| {
        batch.push_with(words!["SADD", format!("seen:{}", Actor(viewer)), 0], &seen[viewer], Expect::Success)
    })?;
    let script = control.call(words!["SCRIPT", "LOAD", include_str!("personal.lua")])?.text()?.to_owned();

    let ways = [
        Way::new(MODULE, viewers, |viewer, batch| pages.push_read(viewer, batch)),
        Way::new(LUA, viewers, |viewer, batch| {
            let (seen, liked) = (format!("seen:{}", Actor(viewer)), format!("liked:{}", Actor(viewer)));
            let keys = words!["EVALSHA", script, 6, "ranking", "prices", "sellers", "data", seen, liked];
            batch.push_with(keys, words![PAGE, pages.most_price, MOST_EACH], pages.by_viewer[viewer].clone());
        }),
    ];
    let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
    rig.report.add_case(&rows::READ_TIME, "a personal page", costs.of(MODULE).micros.clone());
    rig.report.add(&rows::PERSONAL_SPEED, costs.time_ratio(LUA, MODULE));
    Ok(())
}
