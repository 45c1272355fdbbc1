//! An item's details, as every command that has them replies.

use super::reply::Reply;
use crate::board::definition::SignalKind;
use crate::board::{ActorKey, Amount, Details, Outcome};

const CONSTANT_FIELDS: usize = 9;

pub fn name_of(outcome: Outcome) -> &'static str {
    ["counted", "duplicate", "limited"][outcome as usize]
}

pub fn describe(reply: &mut dyn Reply, details: &Details<'_>, actor: Option<&ActorKey>, outcome: Option<Outcome>) {
    let signals = || details.definition().signals.iter().enumerate();
    let whole = |count: Option<usize>| count.map(|count| Amount::Whole(count as i64));

    reply.map(CONSTANT_FIELDS + usize::from(actor.is_some()) + usize::from(outcome.is_some()));
    reply.field("item").bytes(details.item);
    reply.field("score").double(details.score());
    reply.field("rank").amount(whole(details.rank));
    reply.field("tier").amount(whole(details.tier()));

    reply.field("values").map(signals().len());
    signals().for_each(|(at, signal)| reply.field(&signal.name).amount(Some(details.value(at))));

    let with_states = signals().filter(|(_, signal)| !matches!(signal.kind, SignalKind::Count(_)));
    reply.field("standing").map(with_states.clone().count());
    with_states.for_each(|(at, signal)| reply.field(&signal.name).integer(details.standing(at)));

    reply.field("visible").integer(details.is_visible().into());
    reply.field("tags").strings(&details.tags());
    match details.data() {
        Some(data) => reply.field("data").json(data),
        None => reply.field("data").nil(),
    }
    if let Some(actor) = actor {
        reply.field("mine").map(signals().len());
        signals().for_each(|(at, signal)| reply.field(&signal.name).amount(details.mine(at, actor)));
    }
    if let Some(outcome) = outcome {
        reply.field("outcome").bytes(name_of(outcome).as_bytes());
    }
}
