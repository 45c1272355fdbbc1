//! This file says how much of a list a read uses.

use super::score_key::Key;

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Offset(usize),
    /// The page starts just after the position that an item with this key and name has, or would have.
    After {
        key: Key,
        item: &'a [u8],
    },
}

#[derive(Clone, Copy)]
pub enum Need<'a> {
    Page {
        start: Start<'a>,
        count: usize,
    },
    /// The read needs a page with the item in its middle.
    Around {
        item: &'a [u8],
        count: usize,
    },
    /// The read needs the ranks of these items.
    Ranks(&'a [&'a [u8]]),
    Length,
    Whole,
    /// The read needs no order, but the sums over the list's items, or those of this one item.
    Totals(Option<&'a [u8]>),
}

impl Need<'_> {
    pub fn first(count: usize) -> Self {
        Self::Page { start: Start::Offset(0), count }
    }

    /// Returns how many of the best items must be ranked, or `None` if the whole list must be.
    pub fn depth(self) -> Option<usize> {
        match self {
            Self::Page { start: Start::Offset(offset), count } => Some(offset.saturating_add(count)),
            Self::Page { count, .. } => Some(count),
            _ => None,
        }
    }

    /// Returns the most items that the reply can have.
    pub fn rows(self) -> usize {
        match self {
            Self::Page { count, .. } | Self::Around { count, .. } => count,
            Self::Ranks(items) => items.len(),
            Self::Length | Self::Whole | Self::Totals(_) => 0,
        }
    }

    pub fn is_totals(self) -> bool {
        matches!(self, Self::Totals(_))
    }

    /// Returns true if the need is one number, which a scan can count without keeping anything.
    pub fn is_countable(self) -> bool {
        matches!(self, Self::Ranks([_]) | Self::Length)
    }
}
