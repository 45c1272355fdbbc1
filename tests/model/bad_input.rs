//! Damaged commands, definitions and snapshots are refused or work, and never panic.

use fastrand::Rng;

use crate::history::{Answer, History, Shape, Step, random_definition, seeds, show};
use crate::node::{KEY, Node, Pair};
use crate::trial::{Trial, attempt};
use crate::{mutation, probes};

/// Damage that was always refused, or never, would test little.
#[derive(Default)]
struct Tally {
    tried: usize,
    accepted: usize,
}

impl Tally {
    fn probe(&mut self, seed: u64, probe: impl FnOnce() -> bool, input: impl FnOnce() -> String) {
        let accepted = attempt(probe).unwrap_or_else(|failure| panic!("seed {seed}:\n{}\n=> {failure}", input()));
        self.tried += 1;
        self.accepted += usize::from(accepted);
    }

    fn assert_mixed(&self) {
        let Self { tried, accepted } = *self;
        println!("{accepted} of {tried} accepted");
        assert!(tried >= 1000 && (tried / 50..tried * 9 / 10).contains(&accepted), "{accepted} of {tried} accepted");
    }
}

#[test]
fn damaged_commands_are_refused_or_replicated() {
    let mut tally = Tally::default();
    for seed in seeds(0..100) {
        let mut rng = Rng::with_seed(seed);
        let (mut history, mut model) = History::new(seed, Shape::Small);
        let mut pair = Pair::new(model.clock);
        let mut transcript = Vec::new();
        for _ in 0..400 {
            match history.next(&model) {
                Step::Request(request) => {
                    model.apply(&request, &Answer::Nil);
                    let mut args = request.args(KEY, &mut rng);
                    (0..rng.u8(..3)).for_each(|_| mutation::arguments(&mut rng, &mut args));
                    transcript.push(show(&args));
                    tally.probe(seed, || probes::command(&mut pair, &args), || transcript.join("\n"));
                }
                Step::Clock(time) => {
                    transcript.push(format!("# clock {time}"));
                    (model.clock, pair.primary.clock_ms) = (time, time);
                }
                Step::DeleteKey => {}
            }
        }
        if pair.primary.digest().is_some() {
            attempt(|| probes::exercise(&mut pair))
                .unwrap_or_else(|why| panic!("seed {seed}:\n{}\n=> {why}", transcript.join("\n")));
        }
    }
    tally.assert_mixed();
}

#[test]
fn damaged_definitions_are_refused_or_usable() {
    let mut tally = Tally::default();
    for seed in seeds(0..100) {
        let mut rng = Rng::with_seed(seed);
        for _ in 0..30 {
            let mut json = random_definition(&mut rng).to_json(rng.bool());
            let text = if rng.u8(..5) == 0 {
                let mut text = json.to_string().into_bytes();
                mutation::bytes(&mut rng, &mut text);
                text
            } else {
                mutation::json(&mut rng, &mut json);
                json.to_string().into_bytes()
            };
            tally.probe(seed, || probes::definition(&text), || String::from_utf8_lossy(&text).into());
        }
    }
    tally.assert_mixed();
}

#[test]
fn altered_snapshots_with_fitting_checksums_are_refused_or_usable() {
    let mut tally = Tally::default();
    for (seed, chunks) in snapshots(50) {
        let mut rng = Rng::with_seed(seed);
        let payload = probes::unseal(&chunks);
        assert!(probes::snapshot(&payload), "seed {seed}: refused as it is");
        for _ in 0..100 {
            let mut altered = payload.clone();
            (0..rng.u8(1..3)).for_each(|_| mutation::bytes(&mut rng, &mut altered));
            tally.probe(seed, || probes::snapshot(&altered), || altered.escape_ascii().to_string());
        }
    }
    tally.assert_mixed();
}

#[test]
fn a_snapshot_whose_waiting_rows_are_in_another_unit_is_refused() {
    let mut node = Node::primary(probes::CLOCK_MS);
    let definition = r#"{"drain":true,"signals":{"view":{"kind":"count","dedup":"none","decimals":2}}}"#;
    node.run(&["HOT.DEFINE", "board", definition]);
    node.run(&["HOT.VIEW", "board", "mug", "ann"]);
    let mut payload = probes::unseal(&node.save());
    assert!(probes::snapshot(&payload));
    let key = br#""decimals":"#;
    let digit = memchr::memmem::find(&payload, key).unwrap() + key.len();
    payload[digit] = b'1';
    assert!(!probes::snapshot(&payload));
}

#[test]
fn snapshots_cut_short_or_extended_are_refused() {
    for (seed, chunks) in snapshots(5) {
        let payload = probes::unseal(&chunks);
        for length in 0..payload.len() {
            assert!(!probes::snapshot(&payload[..length]), "seed {seed}: accepted the first {length} bytes");
        }
        assert!(!probes::snapshot(&[&payload[..], &[0]].concat()), "seed {seed}: accepted a byte too many");
    }
}

#[test]
fn checksums_catch_a_flipped_bit_and_a_missing_or_misplaced_chunk() {
    let mut node = Node::primary(probes::CLOCK_MS);
    let data = format!("\"{}\"", "x".repeat(60_000));
    for item in ["a", "b", "c", "d"] {
        node.run(&["HOT.SET", "board", item, "DATA", &data]);
    }
    let chunks = node.save();
    assert!(chunks.len() > 3);
    assert_eq!(node.load(&chunks), Ok(()));

    let mut rng = Rng::with_seed(0);
    for index in 0..chunks.len() {
        let [mut flipped, mut missing, mut swapped] = [(); 3].map(|()| chunks.clone());
        flipped[index][rng.usize(..chunks[index].len())] ^= 1;
        missing.remove(index);
        swapped.swap(index, (index + 1) % chunks.len());
        for damaged in [flipped, missing, swapped] {
            assert!(node.load(&damaged).is_err(), "chunk {index}");
        }
    }
}

fn snapshots(usual: u64) -> impl Iterator<Item = (u64, Vec<Vec<u8>>)> {
    let saved = seeds(0..usual).map(|seed| (seed, Trial::small(seed, 200).run().pair.primary.save()));
    saved.filter(|(_, chunks)| !chunks.is_empty())
}
