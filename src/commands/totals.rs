//! This file implements `HOT.TOTALS`, which sums counts and toggles in each period of a window.

use super::arguments::{Arguments, exclusive};
use super::call::Call;
use super::command::{Access, Command, ITEM, Replicated, Risk};
use super::list_options::ListOptions;
use super::options::{Opt, OptionTable, help, set};
use super::reply::{Compose, Reply};
use crate::board::definition::SignalKind;
use crate::board::{Amount, List, Need};
use crate::refusal::Refusable;

/// A sliding window has the most rows, and a row is no larger than this many of a page's entries.
const MOST_ROWS: usize = 1_500;
const ENTRIES_PER_ROW: usize = 2;

pub const TOTALS: Command = Command {
    name: c"hot.totals",
    since: "3.0.0",
    summary: "Returns the sums of counts and toggles in each period or step, for one item, some or all.",
    complexity: "O(P) for P periods or steps, and O(N P) for a new filter",
    access: Access::Read,
    risk: Risk::None,
    is_fast: false,
    arity: -2,
    arguments: &[],
    options: || help(ListOptions::OF_TOTALS),
    replicated: Replicated::AsSent,
    run: totals,
};

impl<'a> ListOptions<'a> {
    const OF_TOTALS: OptionTable<'a, Self> = &[
        &[Opt::new(ITEM.after("ITEM"), |to, args, _| set(&mut to.item, Some(args.item()?)))],
        &[Self::WINDOW, Self::IN, Self::TAG, Self::FILTER, Self::PARAM, Self::JSON],
        Self::MERGEABLE,
    ];
}

fn totals(call: &mut Call<'_>) -> Refusable<()> {
    let mut options = ListOptions::default();
    options.extras().with_invisible = true;
    options.parse(ListOptions::OF_TOTALS, Arguments::new(call.args), call)?;
    if options.item.is_some() && (!options.tags.is_empty() || options.extras().filter.is_some()) {
        return Err(exclusive("ITEM", if options.tags.is_empty() { "FILTER" } else { "TAG" }));
    }
    call.slot.existing_board(call.key(), call.context)?;
    options.answer(call, Need::Totals(options.item), MOST_ROWS * ENTRIES_PER_ROW, |reply, list| {
        describe(reply, list.expect("the board exists"), options.item)
    })
}

fn describe(reply: &mut dyn Reply, list: &List<'_>, item: Option<&[u8]>) {
    let (totals, signals) = (list.totals(item), &list.definition().signals);
    let summed =
        Vec::from_iter(signals.iter().enumerate().filter(|(_, it)| !matches!(it.kind, SignalKind::Rating { .. })));
    reply.array(totals.starts.len());
    for (start, sums) in totals.starts.iter().zip(totals.sums.chunks(signals.len())) {
        reply.array(2);
        reply.amount(start.map(Amount::Whole));
        reply.map(summed.len());
        summed
            .iter()
            .for_each(|(at, signal)| reply.field(&signal.name).amount(Some(Amount::of(sums[*at], signal.decimals))));
    }
}
