//! The standard workload with other ids: those that sites have, and two extremes for memory.

use anyhow::Result;
use serde_json::json;

use crate::batch::Expect;
use crate::boards::{self, KEY};
use crate::race::{self, Way};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::stock::SORTED_SET;
use crate::workload::{Actor, Item, VIEW_WEIGHT, View, counted, ranking, score};

#[derive(Clone, Copy)]
struct Ids {
    name: &'static str,
    item: fn(Item) -> String,
    actor: fn(Actor) -> String,
}

const OF_SITES: [Ids; 3] = [
    Ids { name: "UUIDs as items", item: |item| Actor(item.id()).to_string(), actor: |actor| actor.to_string() },
    Ids { name: "`user:123456` as actors", item: |item| item.to_string(), actor: numbered_user },
    Ids { name: "URL paths as items", item: url_path, actor: numbered_user },
];

const LONGEST: Ids = Ids {
    name: "with 512-byte ids",
    item: |item| format!("{item:i>512}"),
    actor: |actor| format!("{:a>512}", actor.0),
};
const NEW_ACTORS: &str = "if every actor is new";

fn numbered_user(actor: Actor) -> String {
    format!("user:{}", 100_000 + actor.0)
}

/// The paths have 28 to 59 bytes, and many share their start.
fn url_path(item: Item) -> String {
    let department = ["books", "home-and-garden", "electronics/audio"][item.0 % 3];
    let title = ["mug", "blue-enamel-teapot", "wireless-noise-blocker", "tent-for-two"][item.0 % 4];
    format!("/products/{department}/{title}-{item}")
}

pub fn run(rig: &mut Rig) -> Result<()> {
    let views = &rig.standard().views;
    let baseline = |ids: &Ids| format!("ZINCRBY, {}", ids.name);
    let ways = OF_SITES.into_iter().flat_map(|ids| {
        let zincrby = Way::new(&baseline(&ids), views.len(), move |index, batch| {
            batch.push(words!["ZINCRBY", SORTED_SET, 1, (ids.item)(views[index].item)], Expect::Success);
        });
        [view(ids, views), zincrby]
    });
    let costs = race::from_empty(&mut rig.server, ways.collect(), rig.runs)?;
    for ids in &OF_SITES {
        rig.report.add_case(&rows::SITE_IDS, ids.name, costs.time_ratio(ids.name, &baseline(ids)));
    }

    let fifth = &views[..views.len() / 5];
    let by_new_actors =
        views.iter().enumerate().map(|(index, view)| View { actor: Actor(index), counts: true, ..*view });
    let by_new_actors = Vec::from_iter(by_new_actors);
    let ways = vec![view(LONGEST, fifth), boards::madd(KEY, &json!({}), &by_new_actors).named(NEW_ACTORS)];
    let costs = race::from_empty(&mut rig.server, ways, 1)?;
    for (name, views) in [(NEW_ACTORS, &by_new_actors[..]), (LONGEST.name, fifth)] {
        rig.report.add_case(&rows::VIEW_BYTES, name, costs.of(name).memory.per(counted(views)));
    }
    Ok(())
}

fn view(ids: Ids, views: &[View]) -> Way<'_> {
    let mut way = Way::new(ids.name, views.len(), move |index, batch| {
        let View { item, actor, counts } = views[index];
        batch.push(words!["HOT.VIEW", KEY, (ids.item)(item), (ids.actor)(actor)], Expect::counted(counts));
    });
    // Other ids change the order of ties, so only the leader is checked.
    let list = ranking(views);
    let leader = ((ids.item)(list[0].0), score(list[0].1, VIEW_WEIGHT));
    way.verify.push(words!["HOT.TOP", KEY, 1, "WITHSCORES"], Expect::Scored(vec![leader]));
    way.verify.push(words!["HOT.CARD", KEY], Expect::Int(list.len() as i64));
    boards::defined(way, KEY, &json!({}))
}
