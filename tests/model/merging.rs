//! What shards reply to `MERGEABLE` reads is enough to give the lists of one board that had all their events.

use std::collections::BTreeMap;

use fastrand::Rng;
use redis_hot::commands::Value;

use crate::node::{KEY, Node};
use crate::probes::CLOCK_MS;
use crate::slices::{big_board, run};
use crate::verdict::answer;

const ITEMS: usize = 60;
const DEFINITION: &str = r#"HOT.DEFINE board {"segments":["country"],"fields":{"seller":"text","day":"time"},"default_window":"unique","windows":{"unique":{"kind":"total"},"recent":{"kind":"sliding","length":"2s","step":"1s"},"shared":{"kind":"total","ranks":"shared"},"decay":{"kind":"decay","half_life":"1s"}}}"#;

fn array(value: &Value) -> &[Value] {
    if let Value::Array(elements) = value { elements } else { panic!("{value:?} is no array") }
}

fn text(value: &Value) -> String {
    if let Value::Text(text) = value { String::from_utf8_lossy(text).into() } else { panic!("{value:?} is no text") }
}

fn field<'a>(value: &'a Value, name: &str) -> &'a Value {
    let Value::Map(fields) = value else { panic!("{value:?} is no map") };
    &fields.iter().find(|(key, _)| key == name.as_bytes()).unwrap().1
}

/// One board, and three shards that have the same events between them. The shards' clocks then differ a little.
fn boards(rng: &mut Rng) -> (Node, [Node; 3]) {
    let (mut whole, mut shards) = (Node::primary(CLOCK_MS), [(); 3].map(|()| Node::primary(CLOCK_MS)));
    shards.iter_mut().chain([&mut whole]).for_each(|node| _ = run(node, DEFINITION));
    for step in 0..300 {
        let (item, seller, day) = (rng.usize(..ITEMS), rng.u8(..9), rng.u8(1..4));
        let line = match rng.u8(..4) {
            0 => format!(r#"HOT.SET board {item} DATA {{"seller":"s{seller}","day":"2025-01-0{day}"}}"#),
            _ => format!("HOT.VIEW board {item} {step} IN country c{}", rng.u8(..4)),
        };
        for node in [&mut whole, &mut shards[item % 3]] {
            node.clock_ms = CLOCK_MS + step / 20 * 1_000;
            run(node, &line);
        }
    }
    whole.clock_ms += 500;
    shards.iter_mut().for_each(|shard| shard.clock_ms = whole.clock_ms + rng.i64(-99..99));
    (whole, shards)
}

/// Puts the shards' rows in order, each with its details. If they have a cap, the first two of each value stay.
fn merge(pages: &[(Vec<Value>, Value)]) -> Vec<(&[Value], &Value)> {
    let mut rows = Vec::from_iter(pages.iter().flat_map(|(rows, reply)| rows.iter().map(array).zip(array(reply))));
    rows.sort_by_key(|(row, _)| text(&row[0]));
    let mut taken = BTreeMap::<_, usize>::new();
    rows.retain(|(row, _)| {
        row[2] == Value::Nil || *taken.entry(text(&row[2])).and_modify(|n| *n += 1).or_insert(1) <= 2
    });
    rows
}

/// Each shard's rows, and its usual reply.
fn ask(shards: &mut [Node], read: &str, time: i64) -> Vec<(Vec<Value>, Value)> {
    let ask = |shard| match array(&run(shard, &format!("{read} MERGEABLE {time}"))) {
        [_, _, Value::Nil, rows, reply] => (array(rows).to_vec(), reply.clone()),
        other => panic!("{read}: {other:?}"),
    };
    shards.iter_mut().map(ask).collect()
}

#[test]
fn pages_ranks_and_caps_merge_exactly() {
    for seed in 0..20 {
        let (mut whole, mut shards) = boards(&mut Rng::with_seed(seed));
        for list in [
            "WINDOW unique",
            "WINDOW shared",
            "WINDOW decay",
            "CAP seller 2",
            "WINDOW decay CAP day 2",
            "IN country c1",
            "IN country c2 WINDOW decay CAP seller 2",
            "IN country c3 BY view/overall.view",
        ] {
            let (read, time) = (format!("HOT.TOP board {ITEMS} DETAILS {list}"), whole.clock_ms);
            let pages = ask(&mut shards, &read, time);
            let rows = merge(&pages);
            let expected = run(&mut whole, &read);
            assert!(rows.len() > 5 && rows.len() == array(&expected).len(), "seed {seed}, {list}");
            for ((row, details), expected) in rows.iter().zip(array(&expected)) {
                ["item", "score", "values"]
                    .iter()
                    .for_each(|name| assert_eq!(field(details, name), field(expected, name)));
                let first_of_tie = rows.iter().position(|(other, _)| other[1] == row[1]).unwrap();
                assert_eq!(*field(expected, "rank"), Value::Int(first_of_tie as i64 + 1), "seed {seed}, {list}");
                if list.contains("CAP") {
                    continue;
                }
                let place = text(&row[0]);
                let above = ask(&mut shards, &format!("HOT.CARD board {list} ABOVE {place}"), time);
                let above =
                    above.iter().map(|(rows, _)| if let [Value::Int(above)] = rows[..] { above } else { panic!() });
                assert_eq!(above.sum::<i64>(), first_of_tie as i64);
                let past = ask(&mut shards, &format!("HOT.TOP board 1 {list} PAST {place}"), time);
                let next = past.iter().flat_map(|(rows, _)| rows).map(|row| text(&array(row)[0])).min();
                assert_eq!(next, rows.iter().map(|(row, _)| text(&row[0])).find(|other| *other > place));
            }
        }
    }
}

#[test]
fn filled_lists_merge_as_others_do() {
    for seed in 0..20 {
        let (mut whole, mut shards) = boards(&mut Rng::with_seed(seed));
        for list in [
            "WINDOW recent IN country c1 FILL recent FILL shared",
            "WINDOW recent FILL decay",
            "WINDOW recent IN country c2 FILL recent FILL unique CAP seller 2",
        ] {
            let (read, time) = (format!("HOT.TOP board {ITEMS} DETAILS {list}"), whole.clock_ms);
            let pages = ask(&mut shards, &read, time);
            let rows = merge(&pages);
            let summary = |details: &Value| ["item", "score", "filled"].map(|name| field(details, name).clone());
            let expected = Vec::from_iter(array(&run(&mut whole, &read)).iter().map(summary));
            assert!(expected.last().is_some_and(|last| last[2] != Value::Int(0)), "seed {seed}, {list}");
            assert_eq!(Vec::from_iter(rows.iter().map(|(_, it)| summary(it))), expected, "seed {seed}, {list}");
            for (index, (row, _)) in rows.iter().enumerate().filter(|_| !list.contains("CAP")) {
                assert_eq!(row[0], row[1], "no rank is shared");
                let past = ask(&mut shards, &format!("HOT.TOP board 1 {list} PAST {}", text(&row[0])), time);
                let next = past.iter().flat_map(|(rows, _)| rows).map(|row| text(&array(row)[0])).min();
                assert_eq!(next, rows.get(index + 1).map(|(row, _)| text(&row[0])), "seed {seed}, {list}");
            }
        }
        for (fill, rule) in [("unique", "none"), ("decay", "read")] {
            let reply = run(&mut shards[0], &format!("HOT.TOP board 1 FILL {fill} MERGEABLE 0"));
            assert_eq!(text(&array(&reply)[1]), rule);
        }
    }
}

#[test]
fn a_filled_list_refuses_a_place_beyond_its_first_20_000_rows() {
    let (mut large, read) = (big_board(), "HOT.TOP board 1 FILL w");
    let mut past = |score: usize| {
        let mut other = Node::primary(CLOCK_MS);
        let definition = answer(run(&mut large, "HOT.INFO board"));
        other.run(&[b"HOT.DEFINE", KEY, definition.field("definition").unwrap().bytes()]);
        run(&mut other, &format!("HOT.ADD board view z u VALUE {score}"));
        let place = text(&array(&ask(&mut [other], read, CLOCK_MS)[0].0[0])[0]);
        answer(large.run(&Vec::from_iter(format!("{read} PAST {place} MERGEABLE {CLOCK_MS}").split(' '))).0)
    };
    assert_eq!(past(21_000).at(4).at(0).bytes(), b"20999");
    let refusal = format!("{:?}", past(19_000));
    assert!(refusal.contains("ERR") && refusal.replace(',', "").contains("20000"), "{refusal}");
}

#[test]
fn totals_add_up_by_their_start_times() {
    for seed in 0..20 {
        let (mut whole, mut shards) = boards(&mut Rng::with_seed(seed));
        for selection in ["WINDOW recent", "IN country c1", "WINDOW recent FILTER .seller<'s5'"] {
            let (read, mut merged) = (format!("HOT.TOTALS board {selection}"), BTreeMap::<_, i64>::new());
            let views = |row: &Value| match field(&array(row)[1], "view") {
                Value::Int(views) => (format!("{:?}", array(row)[0]), *views),
                other => panic!("{other:?}"),
            };
            for (_, reply) in ask(&mut shards, &read, whole.clock_ms) {
                array(&reply).iter().map(views).for_each(|(start, sum)| *merged.entry(start).or_default() += sum);
            }
            assert!(merged.values().any(|sum| *sum > 0), "seed {seed}, {selection}");
            assert_eq!(merged, array(&run(&mut whole, &read)).iter().map(views).collect(), "seed {seed}, {selection}");
        }
    }
}

#[test]
fn groups_by_segment_merge_as_those_of_a_field_do() {
    for seed in 0..20 {
        let (mut whole, mut shards) = boards(&mut Rng::with_seed(seed));
        let (read, mut merged) = ("HOT.GROUPS board country 9 TOP 3", BTreeMap::<_, (f64, Vec<_>)>::new());
        for (rows, reply) in ask(&mut shards, read, whole.clock_ms) {
            for (row, group) in rows.iter().zip(array(&reply)) {
                let [order, Value::Double(score), places] = array(row) else { panic!("{row:?}") };
                let (sum, top) = merged.entry((text(order), text(field(group, "group")))).or_default();
                *sum += score;
                top.extend(array(places).iter().map(text).zip(array(field(group, "top")).iter().map(text)));
            }
        }
        assert!(merged.len() == 4 && merged.keys().map(|(_, value)| value).is_sorted(), "seed {seed}: {merged:?}");
        for ((_, value), (sum, mut top)) in merged {
            let groups = run(&mut whole, read);
            let expected = array(&groups).iter().find(|group| text(field(group, "group")) == value).unwrap();
            assert_eq!(*field(expected, "score"), Value::Double((sum * 1e6).round() / 1e6), "seed {seed}");
            top.sort();
            assert!(top.into_iter().take(3).map(|(_, item)| item).eq(array(field(expected, "top")).iter().map(text)));
        }
    }
}

#[test]
fn a_refusal_comes_with_the_time_and_a_missing_shard_gets_noboard() {
    let mut shard = Node::primary(CLOCK_MS);
    let error = |shard: &mut Node, line: &str| match shard.run(&Vec::from_iter(line.split(' '))).0 {
        Value::Error(error) => error,
        other => panic!("{line}: {other:?}"),
    };
    assert!(error(&mut shard, "HOT.TOP board 1 MERGEABLE 0").starts_with("NOBOARD"));
    run(&mut shard, "HOT.VIEW board kettle ann");
    assert!(error(&mut shard, "HOT.TOP board 1 MERGEABLE 0 NOMKBOARD").starts_with("NOBOARD"));
    assert!(error(&mut shard, "HOT.TOP board 1 MERGEABLE 0 AROUND kettle").starts_with("ERR a split board"));
    assert!(error(&mut shard, "HOT.TOP board 1 MERGEABLE 0 PAST kettle").contains("not a place"));
    let reply = run(&mut shard, "HOT.CARD board AGO 999 MERGEABLE 0");
    assert!(array(&reply)[0] == Value::Int(CLOCK_MS) && text(&array(&reply)[2]).contains("not held"), "{reply:?}");
}
