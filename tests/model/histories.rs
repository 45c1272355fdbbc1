//! The engine answers as the model does, and its replica keeps up with it.

use crate::history::{Shape, coverage, seeds};
use crate::trial::Trial;

/// What the small histories must come upon, or they would prove little.
const SMALL_SITUATIONS: &str = "\
    BTOP sees a change; BTOP waits; DEL of a hidden item; FORGET undoes several; LATE; \
    LATE by an earlier lateness; LIMITED; NOBOARD; batch acknowledged; batch leaves rows waiting; batch repeated; \
    board created by a write; calendar list; change of the clocks; charged to a later span; clock redefined; \
    cooldown over; cooldown running; count imported; count limited; decay list; duplicate with no effects; \
    ended cooldown not revived; error within MADD; events cleared; first time was an import; \
    forgotten actor not saved; history of several points; import of a count with no VALUE; \
    invisible item left out; item below a requirement; \
    keep lowered; keep raised; late event counted; list narrowed by tags; list of a past period; \
    lower tier by percentile; lower tier by score; malformed command; marked for ever; marked in another period; \
    marked in the period; marks lost; month's end; now set back; older definition ignored; page by AFTER; \
    page by OFFSET; period not kept; queue lost; rating replaced; redefined with no loss; redefinition refused; \
    reload; rising above a baseline; rising list; running cooldown resized; scan of several items; \
    server's clock set back; signal lost; sliding list; stale VERSION; state imported; ten idle years; tie; \
    time zone changed; toggle at its first time; token expired; token repeated; total list; waiting row cancelled; \
    window lost; wrong batch acknowledged; reader answered after slices of work; waiter left waiting; waiter woken; \
    DATA patched; field refused; feed behind the unnamed one; expression refused; span not kept; absent item left out; \
    list narrowed by a filter; list capped; list by an expression; list of several periods; negative score listed; \
    page by AROUND; previous rank; several groups; groups in a decay window; groups of a capped list; \
    list by a window's score; window that lists all; shared rank; list of a year; week moved; decimals; \
    too many decimals; decimals refused for queued rows; backfill from before the lateness; backfill repeated; \
    toggle switches another off; import switches a toggle off; \
    blocked; blocked actor not merged; state moved; cooldowns merged; merged state undone; \
    time filled in; events and states retracted; marks cleared; \
    retraction would lift; retracted event not in a window; journaled items; items with a state; several actors; \
    value set; export of several rows; dry run with losses; memory by part; approximate mark; approximate mark of a deleted item; window said never to list; \
    event older than the state; event older than an undo; toggle taken from its time; toggle not in a window; \
    imported toggle removed; token with another value; token of a MADD repeated; RETRY kept; RETRY not kept; \
    VERSION below a deleted item's; baseline seen in part; hidden item among mine; hidden item left out of mine; \
    journal shortened; drained ids in hexadecimal; events kept by a repair; marks kept by a repair; \
    NOMKBOARD on a missing key; NOMKBOARD on a default board; default board replaced; item of another shard; \
    limit refused on a shard; percentile tiers refused on a shard; \
    shard refused for stored items; toggle from before the journal retracted; \
    second waiting row; rows merged in a batch; imports dropped by HOT.ACK; \
    replay with a stale stamp; replay stopped midway; import yields to a newer state; several receipts; \
    value set in a rising window; decaying value set; \
    former primary; absent; hidden; unavailable; early; ended; require; score; filter";

/// The same, of segments and `FILL`.
const SEGMENT_SITUATIONS: &str = "\
    segment added; segment dropped; segment added again; segments reordered; unknown segment; segment named twice; \
    oversized value; IN refused with IMPORT; STANDSIN refused; event in several segments; duplicate in a segment; \
    backfill in a segment; MADD in a segment; replay in a segment; replayed import in a segment; \
    state imported into a segment; import undoes a toggle in a segment; toggle undone in its segments; \
    toggle removed from its segments; toggle at its first time in a segment; rival switched off in another segment; \
    merged state undone in a segment; state moved with its segments; event retracted from a segment; segment cleared; \
    value set in a segment; segment's start lowered by an import; segment's start set back; \
    segment's start left alone; \
    baseline older than a segment's name; segment's calendar list; segment's sliding list; segment's decay list; \
    segment's rising list; segment's total list; segment's list by an expression; segment's filtered list; \
    segment's capped list; segment's list of several periods; segment's list with moves; percentile within a segment; \
    item absent from a segment left out; read with an empty value; history in a segment; \
    overall differs from a segment's value; groups by segment; groups by segment in a decay window; \
    capped groups by segment; groups within a segment; exported values of a segment; exported state in a segment; \
    exported start of a segment; list filled; segment's list filled; list filled twice; filled from a decay window; \
    filled page by OFFSET; waiter on a segment woken; waiter on a filled list woken";

/// The same, of the numbers behind a list.
const NUMBER_SITUATIONS: &str = "\
    invisible item listed; totals of all time; totals by step; totals by period; totals of an item; \
    totals of a segment; totals of a tag; totals narrowed by a filter; invisible item in totals; \
    filter refused in totals; people in details; people in an expression; \
    people in a decay window's filter; item present by its people; person from a duplicate; person from a backfill; \
    person moved to a later step; event too old for people; person added; person refused for a step to come; \
    person forgotten; person retracted; two persons made one; DEL of an item with people; people lost; \
    person dropped by a repair; exported person; histogram of several ratings; rating beyond the bins; \
    rating half-way between bins; histogram set over ratings that stand; actors of a count; \
    actors of a count on all items; actor with a sum of 0 or less; event left out by SINCE; \
    count limited on an item; LIMITED on an item; one of an array in the tags; item expired; \
    item invisible for lack of settings";

#[test]
fn small_boards_match_the_model() {
    for seed in seeds(0..300) {
        Trial::small(seed, 600).run();
    }
    let situations = [SMALL_SITUATIONS, SEGMENT_SITUATIONS, NUMBER_SITUATIONS];
    assert_reached(&Vec::from_iter(situations.iter().flat_map(|list| list.split("; "))), 10);
}

#[test]
fn boards_longer_than_a_cached_head_match_the_model() {
    for seed in one_seed_in(10) {
        Trial { shape: Shape::Medium, ..Trial::small(seed, 1_500) }.run();
    }
    assert_reached(
        &[
            "list of over 100",
            "segment's list of over 100",
            "page by AFTER",
            "totals after slices of work",
            "reader answered after slices of work",
            "waiter woken",
        ],
        10,
    );
}

#[test]
fn capped_and_grouped_lists_match_the_model() {
    for seed in one_seed_in(8) {
        Trial { shape: Shape::Shop, ..Trial::small(seed, 2_000) }.run();
    }
    assert_reached(
        &[
            "cap",
            "list capped",
            "several groups",
            "groups of a capped list",
            "groups in a decay window",
            "capped groups by segment",
            "cap reached across lists",
        ],
        30,
    );
}

#[test]
fn large_boards_match_the_model() {
    for seed in one_seed_in(76) {
        Trial { shape: Shape::Large, ..Trial::small(seed, 12_000) }.run();
    }
    assert_reached(&["list of over 1,000", "snapshot of several chunks", "page by OFFSET", "reload"], 1);
}

#[test]
fn heavy_actors_match_the_model() {
    for seed in one_seed_in(76) {
        Trial { shape: Shape::Bots, ..Trial::small(seed, 300) }.run();
    }
    assert_reached(&["more items than one go sorts", "RETRACT in several calls", "state moved"], 3);
}

#[test]
fn sums_stop_at_their_limit() {
    for seed in one_seed_in(10) {
        Trial { shape: Shape::Overflowing, ..Trial::small(seed, 8000) }.run();
    }
    assert_reached(
        &[
            "sum too great",
            "toggle on a full row",
            "FORGET past the limit",
            "segment's sum too great",
            "retraction stopped by a segment's sum",
        ],
        1,
    );
}

#[test]
fn replicas_keep_up_when_the_clock_slips_back() {
    for seed in one_seed_in(6) {
        Trial { clock_slips: true, ..Trial::small(seed, 600) }.run();
    }
}

/// Slower trials take a share of the usual seeds.
fn one_seed_in(stride: usize) -> impl Iterator<Item = u64> {
    seeds((0..300).step_by(stride))
}

#[track_caller]
pub fn assert_reached(situations: &[&str], least: u64) {
    let reached = coverage::take();
    println!("{reached:#?}");
    let missed: Vec<_> = situations.iter().filter(|&it| reached.get(it).is_none_or(|&times| times < least)).collect();
    assert!(missed.is_empty(), "the histories hardly reach {missed:?}");
}
