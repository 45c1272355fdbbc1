//! Long work is sliced, and writes keep pace with it by themselves.

use redis_hot::board::{Eviction, Pause};
use redis_hot::commands::{Slot, Value, WaitFor};

use crate::node::Node;
use crate::probes::CLOCK_MS;

pub const ITEMS: usize = 40_000;

pub fn run(node: &mut Node, line: &str) -> Value {
    let reply = node.run(&line.split(' ').collect::<Vec<_>>()).0;
    assert!(!matches!(reply, Value::Error(_)), "{line}: {reply:?}");
    reply
}

fn define(node: &mut Node, weight: u32) {
    let signals = format!(r#"{{"view":{{"kind":"count","dedup":"none","weight":{weight}}}}}"#);
    run(
        node,
        &format!(
            r#"HOT.DEFINE board {{"signals":{signals},"windows":{{"w":{{"kind":"sliding","length":"2s","step":"1s"}}}}}}"#
        ),
    );
}

/// The higher an item's number, the higher its score.
pub fn big_board() -> Node {
    let mut node = Node::primary(CLOCK_MS);
    define(&mut node, 1);
    (1..=ITEMS).for_each(|n| _ = run(&mut node, &format!("HOT.ADD board view {n} u VALUE {n}")));
    node.settings.slice = 100;
    node
}

/// The reply, and how often the reader was put aside. `meanwhile` happens each time.
pub fn read_in_slices(node: &mut Node, line: &str, mut meanwhile: impl FnMut(&mut Node)) -> (Value, usize) {
    let (args, mut progress) = (line.split(' ').collect::<Vec<_>>(), None);
    for slices in 0..10_000 {
        match node.run_or_wait(&args, &mut progress) {
            Ok((reply, _)) => return (reply, slices),
            Err(cause) => assert_eq!(cause, WaitFor::WORK),
        }
        meanwhile(node);
    }
    panic!("{line} starves");
}

fn only(item: usize) -> Value {
    Value::Array(vec![Value::Text(item.to_string().into())])
}

#[test]
fn a_top_takes_a_scan_and_a_deep_page_a_sort_and_then_neither_takes_any() {
    let mut node = big_board();
    let (top, scan) = read_in_slices(&mut node, "HOT.TOP board 1", |_| {});
    let (page, sort) = read_in_slices(&mut node, "HOT.TOP board 1 OFFSET 30000", |_| {});
    assert_eq!((top, page), (only(ITEMS), only(ITEMS - 30_000)));
    assert!(scan > 10 && sort > 10, "{scan} and {sort} slices");

    run(&mut node, "HOT.ADD board view 7 u VALUE 100000");
    assert_eq!(read_in_slices(&mut node, "HOT.TOP board 1", |_| {}), (only(7), 0));
    assert_eq!(read_in_slices(&mut node, "HOT.TOP board 1 OFFSET 30001", |_| {}), (only(ITEMS - 30_000), 0));
}

#[test]
fn a_flood_of_writes_starves_no_reader() {
    for writes in [20, 1_000, 30_000] {
        let (mut node, mut rng) = (big_board(), fastrand::Rng::with_seed(1));
        let flood = |node: &mut Node| {
            (0..writes).for_each(|_| _ = run(node, &format!("HOT.VIEW board {} u", rng.usize(1..=ITEMS))))
        };
        let (length, slices) = read_in_slices(&mut node, "HOT.CARD board", flood);
        assert_eq!(length, Value::Int(ITEMS as i64));
        assert!((slices - 1) * writes < ITEMS / 4, "{slices} slices with {writes} writes between");
        node.audit();
    }
}

#[test]
fn nor_do_endless_changes_of_weight() {
    let (mut node, mut weight) = (big_board(), 1);
    let (length, slices) = read_in_slices(&mut node, "HOT.CARD board", |node| {
        weight += 1;
        define(node, weight);
    });
    assert!(length == Value::Int(ITEMS as i64) && slices < 100, "{length:?} after {slices} slices");
}

#[test]
fn an_event_with_details_has_its_rank_at_once() {
    let mut node = big_board();
    let event = ["HOT.ADD", "board", "view", "1", "u", "VALUE", "30000", "DETAILS"];
    let Ok((Value::Map(details), _)) = node.run_or_wait(&event, &mut None) else { panic!("it waited") };
    assert!(details.contains(&(b"rank".into(), Value::Int(10_000))), "{details:?}");
}

#[test]
fn writes_alone_free_what_has_expired() {
    let mut node = Node::primary(CLOCK_MS);
    let windows: Vec<_> =
        (0..16).map(|n| format!(r#""{n}":{{"kind":"rising","length":"1s","baseline":"1s","step":"1s"}}"#)).collect();
    let signals = r#"{"view":{"kind":"count","dedup":"1s","limit":{"events":9,"per":"1s"}}}"#;
    let fields =
        format!(r#""lateness":"1s","default_window":"0","signals":{signals},"windows":{{{}}}"#, windows.join(","));
    run(&mut node, &format!("HOT.DEFINE board {{{fields}}}"));
    for n in 0..50_000 {
        node.clock_ms += 1;
        run(&mut node, &format!("HOT.VIEW board item-{n} actor-{n} ID {n}"));
    }
    // A thousand a second, each needed for two seconds, and swept twice in its lifetime.
    let Slot::Board(board) = &node.slot else { panic!("no board") };
    assert!(board.item_count() <= 4_000 && board.actor_count() <= 4_000, "{} items", board.item_count());
}

/// On a board that is ranked already.
fn slices_for(definition: &str, read: &str, meanwhile: impl FnMut(&mut Node)) -> usize {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, &format!("HOT.DEFINE board {definition}"));
    (1..=ITEMS).for_each(|n| _ = run(&mut node, &format!("HOT.ADD board view {n} {} VALUE {n}", n.min(2))));
    run(&mut node, "HOT.CARD board");
    node.settings.slice = 100;
    read_in_slices(&mut node, read, meanwhile).1
}

/// A reader that is set back has its slices doubled, and so is done in far fewer of them.
#[test]
fn neither_moving_percentiles_nor_passing_seconds_set_a_filter_back() {
    let definition = r#"{"signals":{"view":{"kind":"count","dedup":"1h"}},"windows":{"w":{"kind":"total","tiers":{"by":"percentile","bounds":[50]}}}}"#;
    let mut lifted = 0;
    let lift = |node: &mut Node| {
        lifted += 1;
        run(node, &format!("HOT.ADD board view {lifted} other VALUE 1000000"));
    };
    let (by_tier, unseen) = ("HOT.CARD board FILTER tier==1", "HOT.CARD board FILTER !mine.view FOR 1");
    assert!(slices_for(definition, by_tier, lift) > slices_for(definition, by_tier, |_| {}) / 2);
    assert_eq!(slices_for(definition, unseen, |node| node.clock_ms += 1_000), slices_for(definition, unseen, |_| {}));
}

#[test]
fn a_new_field_makes_only_its_own_lists_wait() {
    let mut node = Node::primary(CLOCK_MS);
    run(&mut node, r#"HOT.DEFINE board {"fields":{"a":"number"}}"#);
    (1..=5_000).for_each(|n| _ = run(&mut node, &format!(r#"HOT.SET board {n} DATA {{"a":{n},"b":{n}}}"#)));
    run(&mut node, r#"HOT.DEFINE board {"fields":{"a":"number","b":"number"}}"#);
    node.settings.slice = 100;
    let [(by_old, old), (by_new, new)] =
        ["a", "b"].map(|field| read_in_slices(&mut node, &format!("HOT.TOP board 1 BY .{field}"), |_| {}));
    assert!(by_old == only(5_000) && by_new == by_old && new > old + 40, "{old} and {new} slices");
}

#[test]
fn a_list_is_pinned_for_as_long_as_its_reader_waits() {
    let (read, mut node) = ("HOT.CARD board FILTER view>0", big_board());
    let (_, undisturbed) = read_in_slices(&mut big_board(), read, |_| {});
    let evict_all = |node: &mut Node| node.evict_lists(Eviction::Unpinned, 1, usize::MAX);
    assert_eq!(read_in_slices(&mut node, read, evict_all), (Value::Int(ITEMS as i64), undisturbed));
    evict_all(&mut node);
    assert!(matches!(&node.slot, Slot::Board(board) if board.list_memory().disposable == 0));
}

#[test]
fn long_lists_are_built_one_at_a_time_in_the_order_of_their_readers() {
    let mut node = big_board();
    let mut readers = Vec::from_iter((0..3).map(|least| (least, format!("view>{least}"), None)));
    let mut run_once = |(_, filter, progress): &mut (usize, String, _)| {
        node.run_or_wait(&["HOT.CARD", "board", "FILTER", filter], progress)
    };
    let causes = Vec::from_iter(readers.iter_mut().map(|reader| run_once(reader).err()));
    assert_eq!(causes, [Pause::Work, Pause::Queue, Pause::Queue].map(|pause| Some(WaitFor::List(pause))));
    // The last to come is now the first to be run, and must still wait for the others.
    readers.reverse();
    let mut answered = Vec::new();
    while !readers.is_empty() {
        readers.retain_mut(|reader| run_once(reader).map(|(reply, _)| answered.push((reader.0, reply))).is_err());
    }
    assert_eq!(answered, [0, 1, 2].map(|least| (least, Value::Int((ITEMS - least) as i64))));
}

#[test]
fn large_parameters_are_parsed_once_and_one_in_a_slice() {
    let mut node = big_board();
    let ids =
        |from: usize| format!("[{}]", Vec::from_iter((from..from + 1_000).map(|n| format!(r#""{n}""#))).join(","));
    let params = String::from_iter(
        [("a", 1_001), ("b", 2_001), ("c", 4_001)].map(|(name, from)| format!(" PARAM {name} {}", ids(from))),
    );
    let read = format!("HOT.CARD board FILTER (item)in$a||(item)in$b||(item)in$c{params}");
    assert_eq!(read_in_slices(&mut node, &read, |_| {}).0, Value::Int(3_000));
    assert_eq!(read_in_slices(&mut node, &read, |_| {}), (Value::Int(3_000), 2));
}

#[test]
fn details_over_many_periods_are_sliced_and_kept_and_stay_exact() {
    const DAY_MS: i64 = 86_400_000;
    let mut node = Node::primary(CLOCK_MS);
    let window = r#"{"kind":"calendar","period":"day","keep":99,"tiers":{"by":"score","bounds":[5000]}}"#;
    run(
        &mut node,
        &format!(
            r#"HOT.DEFINE board {{"signals":{{"view":{{"kind":"count","dedup":"none"}}}},"windows":{{"w":{window}}}}}"#
        ),
    );
    let add = |node: &mut Node, item: i64, day: i64| {
        run(node, &format!("HOT.ADD board view {item} u VALUE {item} BACKFILL AT {}", CLOCK_MS - day * DAY_MS))
    };
    (1..=300).for_each(|item| (0..100).step_by(3).for_each(|day| _ = add(&mut node, item, day)));
    node.settings.slice = 100;
    for list in ["SPAN 100", "SPAN 100 BY -view ALL"] {
        let (read, mut writes) = (format!("HOT.TOP board 300 DETAILS {list}"), 0);
        read_in_slices(&mut node, &format!("HOT.TOP board 300 {list}"), |_| {});
        let (page, slices) = read_in_slices(&mut node, &read, |node| {
            writes += 1;
            add(node, writes * 7 % 300 + 1, writes % 100);
        });
        assert!(slices > 1, "{slices} slices");
        assert_eq!(read_in_slices(&mut node, &read, |_| {}), (page.clone(), 0));
        // The details of one item are worked out directly.
        let mut alone = |offset| match run(&mut node, &format!("HOT.TOP board 1 OFFSET {offset} DETAILS {list}")) {
            Value::Array(mut rows) => rows.remove(0),
            other => panic!("{other:?}"),
        };
        assert_eq!(page, Value::Array((0..300).map(&mut alone).collect()));
    }
}

#[test]
fn a_long_page_is_written_in_another_turn_than_its_etag_however_often_it_changes() {
    let (mut node, read) = (big_board(), "HOT.BTOP board 0 0 3000 WITHSCORES");
    node.settings.slice = 2_000;
    read_in_slices(&mut node, "HOT.CARD board", |_| {});
    let (reply, slices) = read_in_slices(&mut node, read, |node| _ = run(node, &format!("HOT.VIEW board {ITEMS} u")));
    assert_eq!((reply, slices), (run(&mut node, read), 1));
}
