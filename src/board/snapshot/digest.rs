use xxhash_rust::xxh3::xxh3_128;

use super::save::{body_rows, head_rows};
use crate::board::Board;
use crate::board::rows::{Row, Section, set_of_number};

/// Returns a sum over the rows, so that neither their order nor any id enters it. The zone is left out: a primary
/// may have looked up more of it than it has yet had cause to send.
pub fn digest(board: &Board) -> u128 {
    let (mut sum, mut text) = (0u128, Vec::new());
    let mut add = |Row { section: Section { topic, window, signal, number }, key, item, numbers }: Row<'_>| {
        let segment = item.and_then(|id| board.items.segment_item(id)).map(|it| board.segments.fingerprint(it.segment));
        let number = match topic.remembers_segments() {
            true => board.segments.fingerprint_of_set(set_of_number(number)) as i64,
            false => number,
        };
        let item = item.map_or(&[][..], |id| board.items.name(id));
        let head = [topic as i64, window as i64, signal as i64, number, key.len() as i64, item.len() as i64];
        text.clear();
        text.extend(head.iter().chain(numbers).flat_map(|number| number.to_le_bytes()));
        text.extend_from_slice(key);
        text.extend_from_slice(item);
        text.extend(segment.into_iter().flat_map(u64::to_le_bytes));
        sum = sum.wrapping_add(xxh3_128(&text));
    };
    head_rows(board, &mut add);
    body_rows(board, add);
    sum
}
