use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::board::definition::Decimals;

const NAME_LENGTH_BITS: u8 = 6;
const WHOLE_COUNT: u8 = 0;
const STATE: u8 = 1;
const DECIMAL_COUNT: u8 = 2;
const IMPORTED_COUNT: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RowKind {
    /// A row has its own decimals, since it may outlive its signal.
    Count(Decimals),
    State,
    /// What an event's `IMPORT` sets. A board keeps it apart from the sum of the events.
    ImportedCount(Decimals),
}

/// What a row is about. A count has no actor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subject<'a> {
    pub kind: RowKind,
    pub signal: &'a [u8],
    pub item: &'a [u8],
    pub actor: &'a [u8],
}

impl<'a> Subject<'a> {
    pub(super) fn encode(self) -> SmallVec<[u8; 96]> {
        let head = |kind: u8| kind << NAME_LENGTH_BITS | self.signal.len() as u8;
        let mut key = SmallVec::new();
        match self.kind {
            RowKind::State => key.push(head(STATE)),
            RowKind::Count(decimals) if decimals.is_whole() => key.push(head(WHOLE_COUNT)),
            RowKind::Count(decimals) => key.extend([head(DECIMAL_COUNT), decimals.digits()]),
            RowKind::ImportedCount(decimals) => key.extend([head(IMPORTED_COUNT), decimals.digits()]),
        }
        key.extend_from_slice(self.signal);
        if self.kind == RowKind::State {
            key.extend_from_slice(&(self.actor.len() as u16).to_le_bytes());
            key.extend_from_slice(self.actor);
        }
        key.extend_from_slice(self.item);
        key
    }

    /// Reads the subject from the key of a queued row.
    pub(super) fn of(key: &'a [u8]) -> Self {
        Self::decode(key).expect("a key is encoded here, or checked when it is loaded")
    }

    pub(super) fn decode(key: &'a [u8]) -> Option<Self> {
        let (head, rest) = key.split_first()?;
        let (kind, rest) = match (head >> NAME_LENGTH_BITS, rest) {
            (WHOLE_COUNT, _) => (RowKind::Count(Decimals::default()), rest),
            (STATE, _) => (RowKind::State, rest),
            (DECIMAL_COUNT, [digits @ 1..=u8::MAX, rest @ ..]) => {
                (RowKind::Count(Decimals::new((*digits).into())?), rest)
            }
            (IMPORTED_COUNT, [digits, rest @ ..]) => (RowKind::ImportedCount(Decimals::new((*digits).into())?), rest),
            _ => return None,
        };
        let (signal, rest) = rest.split_at_checked(usize::from(head & ((1 << NAME_LENGTH_BITS) - 1)))?;
        let (actor, item) = if kind == RowKind::State {
            let (length, rest) = rest.split_first_chunk()?;
            rest.split_at_checked(u16::from_le_bytes(*length).into())?
        } else {
            (&[][..], rest)
        };
        Some(Self { kind, signal, item, actor })
    }
}

/// By signal, the decimals of its count rows among the events, and how many those rows are.
#[derive(Default)]
pub(super) struct CountRows(HashMap<Box<[u8]>, (Decimals, usize)>);

impl CountRows {
    pub fn decimals_of(&self, signal: &[u8]) -> Option<Decimals> {
        self.0.get(signal).map(|(decimals, _)| *decimals)
    }

    pub fn tally(&mut self, subject: Subject<'_>, change: isize) {
        let RowKind::Count(decimals) = subject.kind else { return };
        match self.0.get_mut(subject.signal) {
            Some((_, 1)) if change < 0 => _ = self.0.remove(subject.signal),
            Some((_, rows)) => *rows = rows.wrapping_add_signed(change),
            None => _ = self.0.insert(subject.signal.into(), (decimals, 1)),
        }
    }
}
