use smallvec::SmallVec;

const NAME_LENGTH_BITS: u8 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Count,
    State,
}

/// What a row is about. A count has no actor.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub kind: RowKind,
    pub signal: &'a [u8],
    pub item: &'a [u8],
    pub actor: &'a [u8],
}

impl<'a> Subject<'a> {
    pub(super) fn encode(self) -> SmallVec<[u8; 96]> {
        let mut key = SmallVec::new();
        key.push((self.kind as u8) << NAME_LENGTH_BITS | self.signal.len() as u8);
        key.extend_from_slice(self.signal);
        if self.kind != RowKind::Count {
            key.extend_from_slice(&(self.actor.len() as u16).to_le_bytes());
            key.extend_from_slice(self.actor);
        }
        key.extend_from_slice(self.item);
        key
    }

    pub(super) fn decode(key: &'a [u8]) -> Option<Self> {
        let (head, rest) = key.split_first()?;
        let kind = *[RowKind::Count, RowKind::State].get(usize::from(head >> NAME_LENGTH_BITS))?;
        let (signal, rest) = rest.split_at_checked(usize::from(head & ((1 << NAME_LENGTH_BITS) - 1)))?;
        let (actor, item) = if kind == RowKind::Count {
            (&[][..], rest)
        } else {
            let (length, rest) = rest.split_first_chunk()?;
            rest.split_at_checked(u16::from_le_bytes(*length).into())?
        };
        Some(Self { kind, signal, item, actor })
    }
}
