//! A page for one viewer: under a price, not yet seen, two a seller, with data and flags, as JSON.

use std::collections::HashMap;

use anyhow::Result;

use super::catalog::{Catalog, PAGE};
use crate::batch::Expect;
use crate::boards::KEY;
use crate::figure::Target;
use crate::race::{self, Way};
use crate::report::progress;
use crate::resp::words;
use crate::rig::Rig;
use crate::stock::{self, LUA};
use crate::workload::{Actor, Item, Workload, ranked};

const AGAINST_LUA: Target = Target::at_least(4.0).aiming(10.0);
const MOST_PRICE: f64 = 50.0;
const MOST_EACH: usize = 2;
const MODULE: &str = "HOT.TOP";

pub fn run(rig: &mut Rig, catalog: &Catalog, workload: &Workload) -> Result<()> {
    progress("personal pages");
    let (list, viewers) = (ranked(catalog.views.iter().copied()), rig.sized(20_000));
    let mut seen = vec![Vec::new(); viewers];
    workload
        .views
        .iter()
        .filter(|view| view.counts && view.actor.0 < viewers)
        .for_each(|view| seen[view.actor.0].push(view.item));
    let page_for = |viewer: usize| {
        let mut taken = HashMap::new();
        let passes = |item: &Item| {
            let product = &catalog.products[item.0];
            product.price() < MOST_PRICE
                && seen[viewer].iter().all(|seen| seen.0 != item.0)
                && *taken.entry(product.seller).and_modify(|taken| *taken += 1).or_insert(1) <= MOST_EACH
        };
        Expect::JsonOf(
            list.iter().map(|(item, _)| *item).filter(passes).take(PAGE).map(|item| item.to_string()).collect(),
        )
    };
    let pages: Vec<Expect> = (0..viewers).map(page_for).collect();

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
        Way::new(MODULE, viewers, |viewer, batch| {
            let filter = words!["FILTER", ".price < $most and not mine.view", "PARAM", "most", MOST_PRICE];
            let head = words!["HOT.TOP", KEY, PAGE, "CAP", "seller", MOST_EACH, "FOR", Actor(viewer), "JSON"];
            batch.push_with(head, filter, pages[viewer].clone());
        }),
        Way::new(LUA, viewers, |viewer, batch| {
            let (seen, liked) = (format!("seen:{}", Actor(viewer)), format!("liked:{}", Actor(viewer)));
            let keys = words!["EVALSHA", script, 6, "ranking", "prices", "sellers", "data", seen, liked];
            batch.push_with(keys, words![PAGE, MOST_PRICE, MOST_EACH], pages[viewer].clone());
        }),
    ];
    let costs = race::reads(&mut rig.server, &ways, rig.runs)?;
    rig.report.table("personal", "A personal page, for a new viewer each time");
    rig.report.show(MODULE, &costs.of(MODULE).micros, " µs");
    rig.report.show(LUA, &costs.of(LUA).micros, " µs");
    rig.report.judge("HOT.TOP's speed over the Lua script's", &costs.time_ratio(LUA, MODULE), "×", AGAINST_LUA);
    Ok(())
}
