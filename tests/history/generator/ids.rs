//! The items, actors and tags of a history.

use fastrand::Rng;

use super::{Dice, Shape};
use crate::history::Bytes;

/// Ids that look like something else or might be stored in a special way. No two are alike once
/// JSON has replaced their invalid bytes.
const ODD: &[&[u8]] = &[
    b"a",
    b"ab",
    b"B",
    b"0",
    b"007",
    b"12345678",
    b"-",
    b"WINDOW",
    b"JSON",
    b"AT",
    b"IMPORT",
    b"\0",
    b"a\0",
    b"\xff\xfe binary",
    b"line\r\nbreak %s",
    b"</script>\"\\",
    "\u{c11c}\u{c6b8} \u{100}".as_bytes(),
    b"fifteen-bytes-1",
    b"sixteen-bytes-12",
    b"6f1c2a9e-03b4-4d7a-9c55-e1f0a8b7c6d2",
    b"6F1C2A9E-03B4-4D7A-9C55-E1F0A8B7C6D2",
    b"00000000-0000-0000-0000-000000000000",
    &[b'x'; 255],
    &[b'x'; 512],
];

const TAGS: &[&[u8]] = &[b"red", b"red", b"sale", b"sale", b"TAG", b"\xff<"];

pub struct Ids {
    items: Vec<Bytes>,
    actors: Vec<Bytes>,
}

impl Ids {
    pub fn new(rng: &mut Rng, shape: Shape) -> Self {
        let (items, actors) = match shape {
            Shape::Large => (5000, 3000),
            Shape::Bots => (6000, 1),
            Shape::Shop => (80, 10),
            Shape::Medium => (400, 40),
            _ => (rng.usize(2..10), rng.usize(1..6)),
        };
        let mut pool = |plain: Vec<String>, odd: usize| {
            let mut ids: Vec<Bytes> = plain.into_iter().map(Bytes::from).collect();
            ids.extend((0..odd).map(|_| rng.pick(ODD).to_vec()));
            rng.shuffle(&mut ids);
            ids
        };
        let actor = |n: usize| {
            if n.is_multiple_of(2) { format!("member:{n:05}") } else { format!("{n:08x}-1111-4222-8333-abcdefabcdef") }
        };
        Self {
            items: pool((0..items).map(|n| format!("item:{n}")).collect(), 4),
            actors: pool((0..actors).map(actor).collect(), 2),
        }
    }

    pub fn item(&self, rng: &mut Rng) -> Bytes {
        skewed(rng, &self.items)
    }

    /// From 1 to `most` of them.
    pub fn items(&self, rng: &mut Rng, most: usize) -> Vec<Bytes> {
        (0..rng.usize(1..=most)).map(|_| self.item(rng)).collect()
    }

    pub fn all_items(&self) -> &[Bytes] {
        &self.items
    }

    pub fn actor(&self, rng: &mut Rng) -> Bytes {
        skewed(rng, &self.actors)
    }

    pub fn tags(&self, rng: &mut Rng, most: usize) -> Vec<Bytes> {
        (0..rng.usize(..=most)).map(|_| rng.pick(TAGS).to_vec()).collect()
    }
}

/// A third of the picks go to a few favourites.
fn skewed(rng: &mut Rng, ids: &[Bytes]) -> Bytes {
    let reach = if rng.one_in(3) { 3 } else { ids.len() };
    rng.pick(&ids[..reach])
}
