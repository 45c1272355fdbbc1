//! The seeded traffic, and what a correct board makes of it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;

use crate::batch::Expect;

pub const VIEW_WEIGHT: f64 = 0.3;

/// An 8-digit id. The number is the item's rank in popularity, which the id's order does not follow.
#[derive(Clone, Copy)]
pub struct Item(pub usize);

impl Item {
    pub fn id(self) -> usize {
        // The multiplier shares no factor with the modulus, so no two items get one id.
        10_000_000 + self.0 * 48_271_003 % 90_000_000
    }
}

impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.id().fmt(out)
    }
}

/// A version 4 UUID.
#[derive(Clone, Copy)]
pub struct Actor(pub usize);

impl fmt::Display for Actor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut bits = fastrand::Rng::with_seed(self.0 as u64).u128(..);
        let mut text = *b"xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx";
        for digit in text.iter_mut().filter(|digit| **digit == b'x') {
            *digit = b"0123456789abcdef"[bits as usize % 16];
            bits /= 16;
        }
        out.write_str(str::from_utf8(&text).expect("ASCII"))
    }
}

#[derive(Clone, Copy)]
pub struct View {
    pub item: Item,
    pub actor: Actor,
    /// Whether it is the actor's first of this item.
    pub counts: bool,
}

/// Zipf's law with an exponent of 1, over ranks from 0.
pub struct Zipf {
    cumulative: Vec<f64>,
}

impl Zipf {
    pub fn new(ranks: usize) -> Self {
        let mut total = 0.0;
        let add = |rank| {
            total += 1.0 / rank as f64;
            total
        };
        Zipf { cumulative: (1..=ranks).map(add).collect() }
    }

    pub fn draw(&self, random: &mut fastrand::Rng) -> usize {
        let draw = random.f64() * self.cumulative[self.cumulative.len() - 1];
        self.cumulative.partition_point(|&sum| sum < draw)
    }
}

pub struct Workload {
    /// The number of items, which is also the number of actors.
    pub population: usize,
    pub views: Vec<View>,
    /// A tenth as many again, to send to a board that already holds `views`.
    pub sequel: Vec<View>,
}

impl Workload {
    /// Items are drawn by Zipf's law and actors uniformly. One view in five repeats one of the last thousand.
    pub fn generate(count: usize, seed: u64) -> Self {
        let population = count / 10;
        let mut random = fastrand::Rng::with_seed(seed);
        let popularity = Zipf::new(population);

        let mut seen = HashSet::with_capacity(count);
        let mut views: Vec<View> = Vec::with_capacity(count + population);
        for index in 0..count + population {
            views.push(if index > 0 && random.usize(..5) == 0 {
                View { counts: false, ..views[random.usize(index.saturating_sub(1000)..index)] }
            } else {
                let (item, actor) = (popularity.draw(&mut random), random.usize(..population));
                View { item: Item(item), actor: Actor(actor), counts: seen.insert(item * population + actor) }
            });
        }
        let sequel = views.split_off(count);
        Workload { population, views, sequel }
    }

    /// The views that count, by item number, on a board where every item also has one view that lists it.
    pub fn counts_with_one_more(&self) -> Vec<usize> {
        let mut counts = counts(&self.views);
        counts.resize(self.population, 0);
        counts.into_iter().map(|count| count + 1).collect()
    }
}

pub fn counted(views: &[View]) -> usize {
    views.iter().filter(|view| view.counts).count()
}

/// Each item that was viewed and its count, in the order of a board's list.
pub fn ranking(views: &[View]) -> Vec<(Item, usize)> {
    ranked(counts(views))
}

/// The views that count, by item number.
pub fn counts(views: &[View]) -> Vec<usize> {
    let mut counts = vec![0; views.iter().map(|view| view.item.0 + 1).max().unwrap_or(0)];
    for view in views {
        counts[view.item.0] += usize::from(view.counts);
    }
    counts
}

/// The list that a board makes of counts given by item number.
pub fn ranked(counts: impl IntoIterator<Item = usize>) -> Vec<(Item, usize)> {
    let mut list: Vec<_> = (0..).map(Item).zip(counts).filter(|&(_, count)| count > 0).collect();
    list.sort_unstable_by_key(|&(item, count)| (Reverse(count), item.id()));
    list
}

pub fn score(count: usize, weight: f64) -> f64 {
    (count as f64 * weight * 1e6).round() / 1e6
}

/// The reply to a top 10 `WITHSCORES`.
pub fn top_ten(list: &[(Item, usize)], weight: f64) -> Expect {
    scored(list.iter().take(10), weight)
}

/// The reply that gives these entries `WITHSCORES`.
pub fn scored<'a>(entries: impl IntoIterator<Item = &'a (Item, usize)>, weight: f64) -> Expect {
    Expect::Scored(entries.into_iter().map(|&(item, count)| (item.to_string(), score(count, weight))).collect())
}
