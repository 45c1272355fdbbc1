//! Which plan each kind of read gets, and so what it costs.

use redis_hot::board::Base::{Shared, Unfiltered};
use redis_hot::board::Extent::{Head, Whole};
use redis_hot::board::{Base, Pause, Plan};
use redis_hot::commands::{Value, WaitFor};

use crate::node::Node;
use crate::probes::CLOCK_MS;
use crate::slices::run;

const ITEMS: usize = 20_000;

/// The higher an item's number, the higher its score and its price.
fn shop() -> Node {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, r#"HOT.DEFINE board {"fields":{"price":"number","seller":"number"}}"#);
    for n in 1..=ITEMS {
        run(&mut node, &format!(r#"HOT.SET board {n} TAGS 1 t{} DATA {{"price":{n},"seller":{}}}"#, n % 9, n % 100));
        run(&mut node, &format!("HOT.ADD board view {n} somebody VALUE {n}"));
    }
    run(&mut node, "HOT.LIKE board 1 ann");
    node.settings.slice = usize::MAX / 4;
    node
}

/// The reply and the plan, for a client that may wait.
fn read(node: &mut Node, line: &str) -> (Value, Plan) {
    let (args, mut progress) = (Vec::from_iter(line.split(' ')), None);
    let (reply, effects) = (0..2).find_map(|_| node.run_or_wait(&args, &mut progress).ok()).expect(line);
    (reply, effects.plan.expect(line))
}

fn walked(node: &mut Node, line: &str) -> Base {
    match read(node, line).1 {
        Plan::Walk { base, .. } => base,
        plan => panic!("{line}: {plan:?}"),
    }
}

#[test]
fn a_page_takes_a_head_and_anything_else_the_whole_list() {
    let mut node = shop();
    for (line, plan) in [
        ("HOT.TOP board 10 DETAILS", Plan::Rank(Head(24))),
        ("HOT.TOP board 20 DETAILS", Plan::Ready(Head(24))),
        ("HOT.TOP board 10 OFFSET 90", Plan::Rank(Head(200))),
        ("HOT.TOP board 10 TAG t1", Plan::Rank(Head(24))),
        ("HOT.TOP board 10 TAG none", Plan::Empty),
        ("HOT.TOP board 10 OFFSET 5000", Plan::Rank(Whole)),
        ("HOT.GET board 7", Plan::Ready(Whole)),
        ("HOT.CARD board TAG t1", Plan::Rank(Whole)),
        ("HOT.GROUPS board seller 3", Plan::Rank(Whole)),
        ("HOT.ITEMS board like ann 5", Plan::SortActorItems),
    ] {
        assert_eq!(read(&mut node, line).1, plan, "{line}");
    }
}

#[test]
fn a_filter_that_many_pass_is_walked_and_one_that_few_pass_is_cached() {
    let mut node = shop();
    assert_eq!(walked(&mut node, "HOT.TOP board 10 FILTER .seller<50 CAP seller 1"), Unfiltered);
    assert_eq!(read(&mut node, "HOT.TOP board 10 FILTER .price<50").1, Plan::Rank(Head(24)));
    assert_eq!(read(&mut node, "HOT.TOP board 10 FILTER (.price)<$p PARAM p 50").1, Plan::Ready(Head(24)));
}

#[test]
fn viewers_share_the_list_of_the_part_of_their_filter_that_is_not_their_own() {
    let mut node = shop();
    let page = |viewer: &str| {
        format!(
            "HOT.TOP board 3 FILTER !mine.like&&.price<4&&(item)not\tin$basket PARAM basket [\"{viewer}\"] FOR {viewer}"
        )
    };
    let items = |node: &mut Node, viewer| {
        let (Value::Array(rows), Plan::Walk { base: Shared, .. }) = read(node, &page(viewer)) else {
            panic!("{viewer}")
        };
        let name = |row: Value| if let Value::Map(mut fields) = row { fields.remove(0).1 } else { row };
        Vec::from_iter(rows.into_iter().map(name))
    };
    let names = |names: [&str; 2]| names.map(|name| Value::Text(name.into()));
    assert_eq!(items(&mut node, "ann"), names(["3", "2"]));
    // With almost no budget, the next viewer could not be answered if there were a scan to do.
    node.settings.slice = 1;
    assert_eq!(items(&mut node, "2"), names(["1", "3"]));
}

#[test]
fn one_number_is_counted_if_the_read_cannot_wait_or_has_no_room() {
    let mut node = shop();
    node.settings.slice = 10;
    assert_eq!(node.run(&["HOT.CARD", "board", "FILTER", ".price>5"]).1.plan, Some(Plan::Count));
    node.settings.room = 0;
    assert_eq!(read(&mut node, "HOT.CARD board FILTER .price>9"), (Value::Int(ITEMS as i64 - 9), Plan::Count));
}

#[test]
fn with_no_room_a_page_is_answered_and_a_long_list_is_not_built() {
    let mut node = shop();
    (node.settings.room, node.settings.slice) = (0, 500);
    let (deep, mut progress) = (["HOT.TOP", "board", "1", "OFFSET", "5000"], None);
    assert!(matches!(node.run(&deep).0, Value::Error(error) if error.starts_with("OOM")));
    let mut causes = std::iter::from_fn(|| node.run_or_wait(&deep, &mut progress).err());
    assert_eq!(causes.find(|cause| *cause != WaitFor::WORK), Some(WaitFor::List(Pause::Memory)));
    assert_eq!(run(&mut node, "HOT.TOP board 1 OFFSET 2000"), Value::Array(vec![Value::Text("18000".into())]));
}

#[test]
fn a_first_page_never_needs_the_whole_list_however_often_its_head_runs_short() {
    let (mut node, mut top) = (shop(), ITEMS);
    for (hidden, depth) in [(0, 24), (20, 192), (190, 1_536), (1_530, 4_096), (4_090, 4_096)] {
        // A head catches up in between, as it does when the items go one by one.
        for _ in 0..hidden {
            run(&mut node, &format!("HOT.HIDE board {top}"));
            top -= 1;
            if top % 500 == 0 {
                read(&mut node, "HOT.TOP board 1 DETAILS");
            }
        }
        assert_eq!(read(&mut node, "HOT.TOP board 10 DETAILS").1, Plan::Rank(Head(depth)));
    }
}

#[test]
fn a_count_tells_the_server_what_its_reply_will_take() {
    let mut node = shop();
    node.settings.room = 0;
    let mut progress = None;
    let (_, effects) = (0..2).find_map(|_| node.run_or_wait(&["HOT.GET", "board", "7"], &mut progress).ok()).unwrap();
    assert!(effects.units_of_reply > ITEMS / 64, "{}", effects.units_of_reply);
}
