//! A standard board whose items are all listed and have tags, and what the list of any set of them must hold.

use anyhow::Result;
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards;
use crate::resp::words;
use crate::server::Server;
use crate::workload::{Item, VIEW_WEIGHT, View, Workload, counts, ranked, scored};

/// Items in each read.
pub const TOP: usize = 20;

pub struct Tagged {
    /// By item number.
    tags: Vec<Vec<usize>>,
    /// By item number.
    counts: Vec<usize>,
    /// By tag, its items in the order of the list.
    lists: Vec<Vec<(Item, usize)>>,
    whole_list: Vec<(Item, usize)>,
}

impl Tagged {
    /// Empties the server, and builds the same board at each of `keys`. An item has `each` of `tags` tags, at random.
    pub fn load(server: &mut Server, keys: &[&str], workload: &Workload, each: usize, tags: usize) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let draw = |_| {
            let mut own = Vec::with_capacity(each);
            while own.len() < each {
                let tag = random.usize(..tags);
                own.extend((!own.contains(&tag)).then_some(tag));
            }
            own
        };
        let mut board = Tagged {
            tags: (0..workload.population).map(draw).collect(),
            counts: vec![1; workload.population],
            lists: vec![Vec::new(); tags],
            whole_list: Vec::new(),
        };
        board.count(&workload.views);

        server.flush()?;
        for key in keys {
            boards::madd(key, &json!({}), &workload.views).load(server)?;
            server.connect(0)?.for_each(workload.population, |index, batch| {
                let names: Vec<String> = board.tags[index].iter().map(name).collect();
                batch.push_with(words!["HOT.SET", key, Item(index), "TAGS", each], &names, Expect::Int(1));
                batch.push(words!["HOT.VIEW", key, Item(index), "editor"], Expect::Int(1));
            })?;
        }
        server.wait_until_idle()?;
        Ok(board)
    }

    /// Takes note of views that the server was sent.
    pub fn count(&mut self, views: &[View]) {
        self.counts.iter_mut().zip(counts(views)).for_each(|(count, more)| *count += more);
        self.whole_list = ranked(self.counts.iter().copied());
        self.lists.iter_mut().for_each(Vec::clear);
        for &entry in &self.whole_list {
            self.tags[entry.0.0].iter().for_each(|&tag| self.lists[tag].push(entry));
        }
    }

    /// The top of the items that have all of `tags`.
    pub fn top(&self, tags: &[usize]) -> Vec<(Item, usize)> {
        let list = tags.first().map_or(&self.whole_list, |&tag| &self.lists[tag]);
        let has_all = |entry: &&(Item, usize)| tags.iter().all(|tag| self.tags[entry.0.0].contains(tag));
        list.iter().filter(has_all).take(TOP).copied().collect()
    }

    /// Adds a read of that top, to be checked item by item and score by score.
    pub fn push_checked_read(&self, key: &str, tags: &[usize], batch: &mut Batch) {
        let top = scored(&self.top(tags), VIEW_WEIGHT);
        batch.push_with(words!["HOT.TOP", key, TOP, "WITHSCORES"], &options(tags), top);
    }
}

fn name(tag: &usize) -> String {
    format!("tag:{tag}")
}

/// The words that narrow a list to `tags`.
pub fn options(tags: &[usize]) -> Vec<String> {
    tags.iter().flat_map(|tag| ["TAG".into(), name(tag)]).collect()
}
