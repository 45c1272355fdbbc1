//! A new histogram is filled in slices, while the ratings go on changing.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::history::Answer;
use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::{read_in_slices, run};
use crate::verdict::answer;

const ITEMS: usize = 100;
const ACTORS: usize = 3_000;

/// The ratings that stand, by actor and item.
type Ratings = BTreeMap<(usize, usize), usize>;

fn define(node: &mut Node, histogram: &str) {
    run(node, &format!(r#"HOT.DEFINE board {{"signals":{{"rating":{{"kind":"rating"{histogram}}}}}}}"#));
}

fn rate(node: &mut Node, ratings: &mut Ratings, rng: &mut Rng) {
    let (actor, item, stars) = (rng.usize(..ACTORS), rng.usize(..ITEMS), rng.usize(1..=5));
    run(node, &format!("HOT.RATE board {item} {actor} {stars}"));
    ratings.insert((actor, item), stars);
}

fn rated_board(rng: &mut Rng) -> (Node, Ratings) {
    let (mut node, mut ratings) = (Node::primary(CLOCK_MS), Ratings::new());
    define(&mut node, "");
    (0..10_000).for_each(|_| rate(&mut node, &mut ratings, rng));
    node.settings.slice = 50;
    (node, ratings)
}

fn change(node: &mut Node, ratings: &mut Ratings, rng: &mut Rng) {
    let (&(actor, item), _) =
        ratings.range((rng.usize(..ACTORS / 2) * 2, 0)..).next().or(ratings.first_key_value()).unwrap();
    let heir = (actor + rng.usize(1..ACTORS)) % ACTORS;
    let mut take_actor = || Vec::from_iter((0..ITEMS).filter_map(|item| ratings.remove_entry(&(actor, item))));
    match rng.u8(..100) {
        0 => {
            run(node, &format!("HOT.DEL board {item}"));
            ratings.retain(|(_, rated), _| *rated != item);
        }
        1..10 => {
            run(node, &format!("HOT.FORGET board {actor}"));
            take_actor();
        }
        10..30 => {
            run(node, &format!("HOT.MERGE board {actor} {heir}"));
            take_actor().into_iter().for_each(|((_, item), stars)| _ = ratings.entry((heir, item)).or_insert(stars));
        }
        30..45 => {
            run(node, &format!("HOT.UNDO board rating {item} {actor}"));
            ratings.remove(&(actor, item));
        }
        choice @ 45..70 => {
            let (stars, import) = (rng.usize(1..=5), if choice < 55 { " IMPORT" } else { "" });
            run(node, &format!("HOT.RATE board {item} {actor} {stars}{import}"));
            ratings.insert((actor, item), stars);
        }
        _ => rate(node, ratings, rng),
    }
}

fn histogram(details: &Answer) -> &Answer {
    details.field("histograms").and_then(|histograms| histograms.field("rating")).expect("a histogram")
}

fn recount(ratings: &Ratings, item: usize, width: usize) -> Answer {
    let stars = Vec::from_iter(ratings.iter().filter(|((_, rated), _)| *rated == item).map(|(_, stars)| *stars));
    let row = |bin: usize| {
        let count = stars.iter().filter(|stars| 1 + (**stars - 1).div_ceil(width) * width == bin).count();
        Answer::Array(vec![Answer::Double(bin as f64), Answer::Int(count as i64)])
    };
    Answer::Array((1..=5).step_by(width).map(row).collect())
}

#[test]
fn a_new_histogram_is_right_though_ratings_change_merge_and_are_deleted_while_it_is_filled() {
    let read = format!("HOT.MGET board {ITEMS}{}", String::from_iter((0..ITEMS).map(|item| format!(" {item}"))));
    for seed in 0..3 {
        let mut rng = Rng::with_seed(seed);
        let (mut node, mut ratings) = rated_board(&mut rng);
        for (width, writes) in [(1, 1), (2, 10)] {
            define(&mut node, &format!(r#","histogram":{width}"#));
            let (reply, slices) =
                read_in_slices(&mut node, &read, |node| (0..writes).for_each(|_| change(node, &mut ratings, &mut rng)));
            assert!(slices > 10, "{slices} slices");
            let reply = answer(reply);
            for item in 0..ITEMS {
                assert_eq!(*histogram(reply.at(item)), recount(&ratings, item, width), "seed {seed}, item {item}");
            }
            node.audit();
        }
    }
}

#[test]
fn the_details_of_an_event_do_not_fill_a_large_new_histogram() {
    let (mut node, mut ratings) = rated_board(&mut Rng::with_seed(1));
    define(&mut node, r#","histogram":1"#);
    assert_eq!(
        answer(run(&mut node, "HOT.RATE board 7 0 5 DETAILS")).field("histograms"),
        Some(&Answer::Map(Vec::new()))
    );
    node.cron(usize::MAX);
    ratings.insert((0, 7), 4);
    let details = run(&mut node, "HOT.RATE board 7 0 4 DETAILS");
    assert_eq!(*histogram(&answer(details)), recount(&ratings, 7, 1));
}
