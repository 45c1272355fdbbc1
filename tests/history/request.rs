//! Commands as the model sees them.

use fastrand::Rng;
use jiff::civil::Date;

use super::coverage::reach;
use super::definition::{Definition, Name};
use super::expression::Formula;
use super::{Answer, Bytes};

/// A name and a value, as `IN` takes them.
pub type Segment = (Name, Bytes);

#[derive(Clone, Debug)]
pub enum Request {
    Define {
        definition: Definition,
        force: bool,
    },
    /// `HOT.DEFINE ... NX`.
    DefineIfLost(Definition),
    Tick {
        time: Option<i64>,
        force: bool,
    },
    Clear {
        window: Name,
        pick: Option<Pick>,
        signal: Option<Name>,
        marks: bool,
    },
    Event(Event),
    Madd {
        /// Its signal, and the options that all its events share.
        common: Event,
        pairs: Vec<(Bytes, Bytes)>,
        outcomes: bool,
    },
    Set(Set),
    Hide(Vec<Bytes>),
    Show(Vec<Bytes>),
    Del(Vec<Bytes>),
    Forget(Bytes, Option<Name>),
    /// Repeated until there is no more.
    Retract(Bytes, Option<Name>),
    Block(Vec<Bytes>),
    Unblock(Vec<Bytes>),
    Merge {
        from: Bytes,
        to: Bytes,
    },
    /// The actor is the viewer.
    Items(Name, Top),
    Actors {
        signal: Name,
        item: Bytes,
        count: usize,
        offset: Option<usize>,
        since: Option<i64>,
        json: bool,
    },
    /// The list has only a window, a segment, tags and a filter.
    Totals {
        item: Option<Bytes>,
        list: List,
        json: bool,
    },
    AddPerson {
        people: Name,
        item: Bytes,
        actor: Bytes,
        time: i64,
    },
    Drain {
        count: Option<usize>,
        json: bool,
    },
    Ack(i64),
    Top(Top),
    Btop {
        etag: Bytes,
        top: Top,
    },
    Get {
        item: Bytes,
        list: List,
        json: bool,
    },
    Mget {
        items: Vec<Bytes>,
        list: List,
        json: bool,
    },
    Card(List),
    Groups(Groups),
    Explain {
        item: Bytes,
        list: List,
        json: bool,
    },
    History {
        item: Bytes,
        window: Option<Name>,
        segment: Option<Segment>,
        json: bool,
    },
    /// A whole walk, from cursor 0 back to it.
    Scan {
        count: Option<usize>,
    },
    /// The same.
    Export {
        count: Option<usize>,
        steps: bool,
    },
    Import {
        window: Name,
        signal: Name,
        item: Bytes,
        value: f64,
        at: Option<i64>,
        segment: Option<Segment>,
    },
    Replay(Replay),
    Receipts(Name),
    AddReceipt(Name, Receipt),
    DryRun(Definition),
    Info {
        json: bool,
    },
    /// A command's name and what follows the key, which no board accepts.
    Malformed(Name, Vec<Bytes>),
}

#[derive(Clone, Debug, Default)]
pub struct Event {
    pub signal: Name,
    pub item: Bytes,
    pub actor: Bytes,
    pub undo: bool,
    /// Sent as `VIEW`, `LIKE`, `UNLIKE` or `RATE`.
    pub shorthand: bool,
    pub value: Option<f64>,
    pub at: Option<i64>,
    pub token: Option<Bytes>,
    /// Whether the token is sent as `RETRY`.
    pub retry: bool,
    /// Its place in a `MADD`.
    pub position: Option<usize>,
    pub nomkboard: bool,
    pub import: bool,
    pub backfill: bool,
    pub form: Form,
    pub window: Option<Name>,
    pub segments: Vec<Segment>,
    pub stands_in: Vec<Segment>,
}

#[derive(Clone, Debug)]
pub struct Replay {
    pub stamp: i64,
    pub run: u32,
    /// Each has a time, and no other options than a value.
    pub events: Vec<Event>,
    /// Each name has a value for each event.
    pub segments: Vec<(Name, Vec<Bytes>)>,
    pub backfill: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Receipt {
    pub run: u32,
    pub first: i64,
    pub last: i64,
    pub events: i64,
    pub digest: i64,
    pub flags: i64,
}

impl Receipt {
    pub fn numbers(self) -> [i64; 6] {
        [self.run.into(), self.first, self.last, self.events, self.digest, self.flags]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    WithScores,
    Details,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    Ago(usize),
    Date(Date),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct List {
    pub window: Option<Name>,
    pub pick: Option<Pick>,
    pub segment: Option<Segment>,
    pub tags: Vec<Bytes>,
    pub span: Option<usize>,
    pub by: Option<Formula>,
    pub all: bool,
    pub filter: Option<Formula>,
    pub cap: Option<(Name, usize)>,
    pub moves: bool,
    pub invisible: bool,
    pub viewer: Option<Bytes>,
}

#[derive(Clone, Debug)]
pub struct Groups {
    pub field: Name,
    pub count: usize,
    pub offset: Option<usize>,
    pub top: Option<usize>,
    pub list: List,
    pub json: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Top {
    pub count: usize,
    pub offset: Option<usize>,
    pub after: Option<(f64, Bytes)>,
    pub around: Option<Bytes>,
    pub list: List,
    pub form: Form,
    pub fills: Vec<Name>,
}

/// An inner `None` clears a time.
#[derive(Clone, Debug, Default)]
pub struct Set {
    pub item: Bytes,
    pub tags: Option<Vec<Bytes>>,
    pub data: Option<String>,
    pub is_patch: bool,
    pub available: Option<bool>,
    pub from: Option<Option<i64>>,
    pub until: Option<Option<i64>>,
    pub version: Option<i64>,
    pub feed: Option<Name>,
    pub nomkboard: bool,
}

impl Request {
    pub fn is_read(&self) -> bool {
        use Request::*;
        self.reads_a_list() || matches!(self, History { .. } | Scan { .. } | Export { .. } | Info { .. } | Receipts(_))
    }

    pub fn has_nomkboard(&self) -> bool {
        match self {
            Self::Event(event) | Self::Madd { common: event, .. } => event.nomkboard,
            Self::Set(set) => set.nomkboard,
            _ => false,
        }
    }

    /// The items that a write names.
    pub fn items(&self) -> Vec<&Bytes> {
        match self {
            Self::Event(Event { item, .. })
            | Self::Set(Set { item, .. })
            | Self::Import { item, .. }
            | Self::AddPerson { item, .. } => vec![item],
            Self::Madd { pairs, .. } => pairs.iter().map(|(item, _)| item).collect(),
            Self::Replay(replay) => replay.events.iter().map(|event| &event.item).collect(),
            Self::Hide(items) | Self::Show(items) | Self::Del(items) => items.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn reads_a_list(&self) -> bool {
        use Request::*;
        matches!(self, Top(_) | Btop { .. } | Get { .. } | Mget { .. } | Card(_) | Groups(_) | Explain { .. })
            || matches!(self, Items(..) | Actors { .. } | Totals { .. })
    }

    /// Sends the request through `call`. The answer to a `Scan` or an `Export` is all that is on its pages.
    pub fn send(&self, key: &[u8], style: &mut Rng, mut call: impl FnMut(&[Bytes]) -> Answer) -> Answer {
        let mut args = self.args(key, style);
        if let Self::Retract(..) = self {
            return retract_all(|| call(&args));
        } else if !matches!(self, Self::Scan { .. } | Self::Export { .. }) {
            return call(&args);
        }
        let mut items = Vec::new();
        for _ in 0..1_000_000 {
            let page = call(&args);
            let [Answer::Text(cursor), Answer::Array(found)] = page.items() else { return page };
            items.extend_from_slice(found);
            if cursor == b"0" {
                return Answer::Array(items);
            }
            args[2] = cursor.clone();
        }
        panic!("the scan does not end")
    }
}

/// Gives the last reply, with the sums of all.
fn retract_all(mut call: impl FnMut() -> Answer) -> Answer {
    let mut answer = call();
    while answer.field("more") == Some(&Answer::Int(1)) {
        reach("RETRACT in several calls");
        let (before, mut next) = (answer, call());
        for (name, value) in next.fields_mut().into_iter().filter(|(name, _)| name != b"more") {
            if let (Answer::Int(sum), Some(Answer::Int(earlier))) =
                (value, before.field(str::from_utf8(&name).unwrap()))
            {
                *sum += earlier;
            }
        }
        answer = next;
    }
    answer
}
