//! The large board as a shop: tags, fields and a week of views for every item, and what its lists must hold.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::batch::Expect;
use crate::boards::{self, DAY, HOUR, KEY, long_ago, on_event_clock, tick};
use crate::connection::{Connection, DEEP};
use crate::resp::words;
use crate::workload::{Actor, Item, VIEW_WEIGHT, View, Workload, counts, ranked, score};

pub const PAGE: usize = 20;
pub const DAYS: usize = 7;
/// Of each group.
pub const LEADERS: usize = 3;

pub struct Product {
    pub cents: usize,
    pub seller: usize,
    pub listed: u64,
    tags: [usize; 2],
}

impl Product {
    pub fn price(&self) -> f64 {
        self.cents as f64 / 100.0
    }

    pub fn tags(&self) -> Vec<String> {
        self.tags.map(|tag| format!("tag:{tag}")).into()
    }

    pub fn seller(&self) -> String {
        format!("seller:{}", self.seller)
    }

    pub fn data(&self, item: Item) -> String {
        let (price, seller, listed) = (self.price(), self.seller(), self.listed);
        format!(r#"{{"title":"Product number {item}","price":{price},"seller":"{seller}","listed":{listed}}}"#)
    }
}

pub struct Catalog {
    /// By item number, as are today's views.
    pub products: Vec<Product>,
    pub views: Vec<usize>,
}

pub fn definition(fields: Value) -> Value {
    on_event_clock(json!({"fields": fields}))
}

impl Catalog {
    pub fn new(workload: &Workload) -> Self {
        let mut random = fastrand::Rng::with_seed(3);
        let first_day = long_ago();
        let product = |index: usize| {
            let tag = random.usize(..50);
            Product {
                cents: index * 7_919 % 10_000,
                seller: random.usize(..5_000),
                listed: first_day - random.u64(..30 * DAY),
                tags: [tag, (tag + random.usize(1..50)) % 50],
            }
        };
        Catalog { products: (0..workload.population).map(product).collect(), views: workload.counts_with_one_more() }
    }

    pub fn count(&mut self, views: &[View]) {
        self.views.iter_mut().zip(counts(views)).for_each(|(count, more)| *count += more);
    }

    /// Every item has a view on each day, and the workload's views come on the last.
    pub fn load(&self, connection: &mut Connection, workload: &Workload) -> Result<()> {
        let items = self.products.len();
        connection.call(words!["HOT.DEFINE", KEY, definition(json!({"price": "number", "seller": "text"}))])?;
        connection.for_each(items, |index, batch| {
            let (product, item) = (&self.products[index], Item(index));
            batch.push_with(
                words!["HOT.SET", KEY, item, "DATA", product.data(item), "TAGS", 2],
                &product.tags(),
                Expect::Int(1),
            );
        })?;
        let one_each = Vec::from_iter((0..items).map(|index| View {
            item: Item(index),
            actor: Actor(items + index / 10),
            counts: true,
        }));
        let first_noon = long_ago() + 12 * HOUR;
        for day in 0..DAYS as u64 {
            connection.run(&tick(KEY, first_noon + day * DAY))?;
            connection.pipeline(0..items, DEEP, boards::by_hundreds(KEY, &one_each).fill)?;
        }
        connection.pipeline(0..workload.views.len(), DEEP, boards::by_hundreds(KEY, &workload.views).fill)
    }

    /// The first page by a score that `rate` gives from an item's product and today's views. It is 0 for an item left out.
    pub fn top(&self, rate: impl Fn(&Product, usize) -> f64) -> Expect {
        let millionths = self
            .products
            .iter()
            .zip(&self.views)
            .map(|(product, views)| (rate(product, *views) * 1e6).round() as usize);
        let mut list = Vec::from_iter((0..).map(Item).zip(millionths).filter(|(_, millionths)| *millionths > 0));
        let (order, page) =
            (|(item, millionths): &(Item, usize)| (Reverse(*millionths), item.id()), PAGE.min(list.len()));
        if page > 0 {
            list.select_nth_unstable_by_key(page - 1, order);
        }
        list[..page].sort_unstable_by_key(order);
        Expect::Scored(
            list[..page].iter().map(|(item, millionths)| (item.to_string(), *millionths as f64 / 1e6)).collect(),
        )
    }

    pub fn groups(&self, groups_of: impl Fn(&Product) -> Vec<String>) -> Expect {
        let mut groups = BTreeMap::<String, (usize, Vec<Item>)>::new();
        for (item, views) in ranked(self.views.iter().copied()) {
            for name in groups_of(&self.products[item.0]) {
                let (sum, items) = groups.entry(name).or_default();
                *sum += views;
                items.push(item);
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, (sum, _))| Reverse(*sum));
        let describe = |(name, (sum, items)): &(String, (usize, Vec<Item>))| {
            Expect::group(name, score(*sum, VIEW_WEIGHT), items.len(), items.iter().take(LEADERS))
        };
        Expect::Each(groups.iter().take(PAGE).map(describe).collect())
    }
}
