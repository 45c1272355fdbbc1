//! This file implements `HOT.EXPLAIN`, which says why an item has its rank, or has none.

use jiff::Timestamp;

use super::arguments::Arguments;
use super::call::Call;
use super::command::{Access, Command, ITEM, Replicated, Risk};
use super::details::{SETTINGS, describe, describe_settings};
use super::list_options::ListOptions;
use super::options::{OptionTable, help};
use super::reply::{Compose, Reply};
use crate::board::{Item, List, Need, Reason, Settings};
use crate::refusal::Refusable;

pub const EXPLAIN: Command = Command {
    name: c"hot.explain",
    since: "2.0.0",
    summary: "Returns an item's details, what makes its score, and why it is not on a list.",
    complexity: "O(log N)",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -3,
    arguments: &[ITEM],
    options: || help(ListOptions::OF_EXPLAIN),
    replicated: Replicated::AsSent,
    run: explain,
};

impl<'a> ListOptions<'a> {
    const OF_EXPLAIN: OptionTable<'a, Self> = &[&[Self::JSON], Self::LIST];
}

const REASONS: [&str; 9] = ["absent", "hidden", "unavailable", "early", "ended", "require", "score", "filter", "cap"];

fn explain(call: &mut Call<'_>) -> Refusable<()> {
    let (mut args, mut options) = (Arguments::new(call.args), ListOptions::default());
    options.with_details = true;
    let item = args.item()?;
    options.parse(ListOptions::OF_EXPLAIN, args, call)?;
    call.slot.existing_board(call.key(), call.context)?;
    options.answer(call, Need::Ranks(&[item]), 2, |reply, list| {
        let list = list.expect("the board exists");
        let item = list.find(item);
        describe(reply, list, item, options.marks(list).as_deref(), 4);
        describe_causes(reply, list, item);
    })
}

fn describe_causes(reply: &mut dyn Reply, list: &List<'_>, item: Item<'_>) {
    let (settings, terms, reasons) = (list.settings(item), list.terms(item), list.reasons(item));
    reply.field("settings").map(SETTINGS);
    describe_settings(reply, &settings);

    reply.field("terms").map(terms.len());
    list.definition().signals.iter().zip(terms).for_each(|(signal, term)| reply.field(&signal.name).double(term));
    reply.field("reasons").strings(&Vec::from_iter(reasons.iter().map(|reason| REASONS[*reason as usize].as_bytes())));

    // An absent item fails other tests only because it is absent, so the other reasons are not explained.
    let told = if matches!(reasons.first(), Some(Reason::Absent)) { 1 } else { 2 };
    let advice = match item.rank {
        Some(rank) => format!("It is on the list, at rank {rank}."),
        None => {
            Vec::from_iter(reasons.iter().take(told).map(|reason| advise(*reason, list, item, &settings))).join(" ")
        }
    };
    reply.field("advice").bytes(advice.as_bytes());
}

fn advise(reason: Reason, list: &List<'_>, item: Item<'_>, settings: &Settings<'_>) -> String {
    let date = |time: Option<i64>| time.and_then(|time| Timestamp::from_millisecond(time).ok()).unwrap_or_default();
    match reason {
        Reason::Absent if list.is_in_segment() => {
            "It has no counts or toggles in this segment, window and period; check the id, IN, WINDOW and AGO.".into()
        }
        Reason::Absent => {
            "It has no events in this window and period, and no tags or DATA; check the id, WINDOW and AGO.".into()
        }
        Reason::Hidden => "It is hidden; HOT.SHOW brings it back.".into(),
        Reason::Unavailable if list.lacks_settings(item) => "It has no settings, and a board with \"expire_items\" shows only items that have some; it may have expired. HOT.SET with UNTIL, TAGS or DATA shows it.".into(),
Reason::Unavailable => "It is unavailable; HOT.SET with AVAILABLE 1 brings it back.".into(),
        Reason::Early => format!("It is not shown before {}; HOT.SET with FROM - shows it now.", date(settings.from)),
        Reason::Ended => {
            format!("It has not been shown since {}; HOT.SET with UNTIL - brings it back.", date(settings.until))
        }
        Reason::Require => {
            "It has less than the window's \"require\" asks for; it needs more events, or a lower minimum.".into()
        }
        Reason::Score if list.has_null_score(item) => {
            "Its score is null, as from a missing field or a division by 0; coalesce() can give a default.".into()
        }
        Reason::Score if list.is_fading() => {
            "Its score is below 0.001, the least that a decay window lists; it needs new events.".into()
        }
        Reason::Score => "Its score is not above 0; ALL, or \"all\" in the window, lists such items too.".into(),
        Reason::Filter => "It lacks a TAG or fails the FILTER; compare those with its tags and data.".into(),
        Reason::Cap => {
            "Items above it have used up the CAP for its value of that field; a higher CAP lets it in.".into()
        }
    }
}
