//! Commands as the model sees them, and as a client spells them.

use fastrand::Rng;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::offset;

use super::coverage::reach;
use super::definition::{Definition, Name};
use super::expression::Formula;
use super::{Answer, Bytes};

#[derive(Clone, Debug)]
pub enum Request {
    Define {
        definition: Definition,
        force: bool,
    },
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
        signal: Name,
        pairs: Vec<(Bytes, Bytes)>,
        at: Option<i64>,
        import: bool,
        backfill: bool,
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
        json: bool,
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
        json: bool,
    },
    /// A whole walk, from cursor 0 back to it.
    Scan {
        count: Option<usize>,
    },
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
    pub import: bool,
    pub backfill: bool,
    pub form: Form,
    pub window: Option<Name>,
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
    pub tags: Vec<Bytes>,
    pub span: Option<usize>,
    pub by: Option<Formula>,
    pub all: bool,
    pub filter: Option<Formula>,
    pub cap: Option<(Name, usize)>,
    pub moves: bool,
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
}

impl Request {
    pub fn is_read(&self) -> bool {
        self.reads_a_list() || matches!(self, Self::History { .. } | Self::Scan { .. } | Self::Info { .. })
    }

    pub fn reads_a_list(&self) -> bool {
        use Request::*;
        matches!(self, Top(_) | Btop { .. } | Get { .. } | Mget { .. } | Card(_) | Groups(_) | Explain { .. })
            || matches!(self, Items(..) | Actors { .. })
    }

    /// Sends the request through `call`. The answer to a `Scan` is all the items of its pages.
    pub fn send(&self, key: &[u8], style: &mut Rng, mut call: impl FnMut(&[Bytes]) -> Answer) -> Answer {
        let mut args = self.args(key, style);
        if let Self::Retract(..) = self {
            return retract_all(|| call(&args));
        } else if !matches!(self, Self::Scan { .. }) {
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

    /// `style` decides the order of the options, the case of their keywords and the spelling of their values.
    pub fn args(&self, key: &[u8], style: &mut Rng) -> Vec<Bytes> {
        let Line { name, fixed, mut options } = self.line(style.bool());
        style.shuffle(&mut options);
        for option in &mut options {
            if style.u8(..8) == 0 {
                option[0].make_ascii_lowercase();
            }
            if let [keyword, value] = &mut option[..]
                && let Some(number) = str::from_utf8(value).ok().and_then(|text| text.parse().ok())
                && let Some(other) = respell(&keyword.to_ascii_uppercase(), number, style.u8(..8))
            {
                *value = other.into();
            }
        }
        [vec![format!("HOT.{name}").into(), key.to_vec()], fixed, options.concat()].concat()
    }

    fn line(&self, terse: bool) -> Line {
        match self {
            Self::Define { definition, force } => {
                Line::new("DEFINE").number(definition.to_json(terse)).flag("FORCE", *force)
            }
            Self::Tick { time, force } => time.iter().fold(Line::new("TICK"), Line::number).flag("FORCE", *force),
            Self::Clear { window, pick, signal, marks } => {
                Line::new("CLEAR").word(window).pick(*pick).value("SIGNAL", *signal).flag("MARKS", *marks)
            }
            Self::Event(event) => event.line(),
            Self::Madd { signal, pairs, at, import, backfill, outcomes } => {
                let line = Line::new("MADD").word(signal).number(pairs.len());
                let line = pairs.iter().fold(line, |line, (item, actor)| line.word(item).word(actor));
                line.value("AT", *at).flag("IMPORT", *import).flag("BACKFILL", *backfill).flag("OUTCOMES", *outcomes)
            }
            Self::Set(set) => set.line(),
            Self::Hide(items) => Line::new("HIDE").words(items),
            Self::Show(items) => Line::new("SHOW").words(items),
            Self::Del(items) => Line::new("DEL").words(items),
            Self::Forget(actor, signal) => Line::new("FORGET").word(actor).value("SIGNAL", *signal),
            Self::Retract(actor, signal) => Line::new("RETRACT").word(actor).value("SIGNAL", *signal),
            Self::Block(actors) => Line::new("BLOCK").words(actors),
            Self::Unblock(actors) => Line::new("UNBLOCK").words(actors),
            Self::Merge { from, to } => Line::new("MERGE").word(from).word(to),
            Self::Items(signal, top) => {
                let mut top = top.clone();
                Line::new("ITEMS").word(signal).word(top.list.viewer.take().expect("an actor")).top(&top)
            }
            Self::Actors { signal, item, count, offset, json } => {
                Line::new("ACTORS").word(signal).word(item).number(count).value("OFFSET", *offset).flag("JSON", *json)
            }
            Self::Drain { count, json } => Line::new("DRAIN").value("COUNT", *count).flag("JSON", *json),
            Self::Ack(batch) => Line::new("ACK").number(batch),
            Self::Top(top) => Line::new("TOP").top(top),
            Self::Btop { etag, top } => Line::new("BTOP").word(etag).number(1).top(top),
            Self::Get { item, list, json } => Line::new("GET").word(item).list(list).flag("JSON", *json),
            Self::Mget { items, list, json } => {
                Line::new("MGET").number(items.len()).words(items).list(list).flag("JSON", *json)
            }
            Self::Explain { item, list, json } => Line::new("EXPLAIN").word(item).list(list).flag("JSON", *json),
            Self::Groups(Groups { field, count, offset, top, list, json }) => {
                let line = Line::new("GROUPS").word(field).number(count).value("OFFSET", *offset).value("TOP", *top);
                line.list(list).flag("JSON", *json)
            }
            Self::Card(list) => Line::new("CARD").list(list),
            Self::History { item, window, json } => {
                Line::new("HISTORY").word(item).value("WINDOW", *window).flag("JSON", *json)
            }
            Self::Scan { count } => Line::new("SCAN").number(0).value("COUNT", *count),
            Self::Info { json } => Line::new("INFO").flag("JSON", *json),
            Self::Malformed(name, rest) => Line::new(name).words(rest),
        }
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

fn respell(keyword: &[u8], number: i64, way: u8) -> Option<String> {
    let time = || Timestamp::from_millisecond(number).ok();
    match (keyword, way) {
        (b"AT" | b"FROM" | b"UNTIL", 0) => Some(format!("{number}.75")),
        (b"AT" | b"FROM" | b"UNTIL", 1) => Some(time()?.to_string()),
        (b"AT" | b"FROM" | b"UNTIL", 2) => Some(time()?.display_with_offset(offset(9)).to_string().replace('T', " ")),
        (b"VALUE", 0) => Some(format!("{number}.0")),
        (b"VALUE", 1) => Some(format!("{number:e}")),
        (b"AVAILABLE", 0..3) => Some(["False", "true"][number as usize].into()),
        _ => None,
    }
}

impl Event {
    fn line(&self) -> Line {
        let start = |name| Line::new(name).word(&self.item).word(&self.actor);
        let line = match (self.shorthand, self.signal, self.undo, self.value) {
            (true, "view", false, None) => start("VIEW"),
            (true, "like", false, None) => start("LIKE"),
            (true, "like", true, None) => start("UNLIKE"),
            (true, "rating", false, Some(value)) => start("RATE").number(value),
            (true, ..) => panic!("no shorthand for {self:?}"),
            (false, ..) => {
                let line = Line::new(if self.undo { "UNDO" } else { "ADD" }).word(self.signal);
                line.word(&self.item).word(&self.actor).value("VALUE", self.value)
            }
        };
        let line = line.value("AT", self.at).id("ID", self.token.as_ref()).flag("IMPORT", self.import);
        line.flag("BACKFILL", self.backfill).form(self.form).value("WINDOW", self.window)
    }
}

impl Set {
    fn line(&self) -> Line {
        let time = |time: Option<i64>| time.map_or("-".into(), |time| time.to_string());
        let mut line = Line::new("SET").word(&self.item);
        if let Some(tags) = &self.tags {
            line.options.push([&["TAGS".into(), tags.len().to_string().into()], &tags[..]].concat());
        }
        line.id(if self.is_patch { "PATCH" } else { "DATA" }, self.data.as_ref())
            .value("AVAILABLE", self.available.map(u8::from))
            .value("FROM", self.from.map(time))
            .value("UNTIL", self.until.map(time))
            .value("VERSION", self.version)
            .value("FEED", self.feed)
    }
}

struct Line {
    name: Name,
    fixed: Vec<Bytes>,
    options: Vec<Vec<Bytes>>,
}

impl Line {
    fn new(name: Name) -> Self {
        Self { name, fixed: Vec::new(), options: Vec::new() }
    }

    fn word(mut self, word: impl AsRef<[u8]>) -> Self {
        self.fixed.push(word.as_ref().to_vec());
        self
    }

    fn words(self, words: &[Bytes]) -> Self {
        words.iter().fold(self, Self::word)
    }

    fn number(self, number: impl ToString) -> Self {
        self.word(number.to_string())
    }

    fn flag(mut self, keyword: &str, given: bool) -> Self {
        self.options.extend(given.then(|| vec![keyword.into()]));
        self
    }

    fn id(mut self, keyword: &str, id: Option<impl AsRef<[u8]>>) -> Self {
        self.options.extend(id.map(|id| vec![keyword.into(), id.as_ref().to_vec()]));
        self
    }

    fn value(self, keyword: &str, value: Option<impl ToString>) -> Self {
        self.id(keyword, value.map(|value| value.to_string()))
    }

    fn form(self, form: Form) -> Self {
        self.flag(&format!("{form:?}").to_uppercase(), form != Form::Plain)
    }

    fn pick(self, pick: Option<Pick>) -> Self {
        match pick {
            Some(Pick::Ago(periods)) => self.value("AGO", Some(periods)),
            Some(Pick::Date(date)) => self.value("DATE", Some(date)),
            None => self,
        }
    }

    fn list(mut self, list: &List) -> Self {
        for (keyword, formula) in [("BY", &list.by), ("FILTER", &list.filter)] {
            let Some((text, params)) = formula.as_ref().map(|formula| formula.spell(keyword)) else { continue };
            self.options.push(vec![keyword.into(), text]);
            self.options.extend(params.into_iter().map(|[name, json]| vec!["PARAM".into(), name, json]));
        }
        self.options.extend(list.cap.map(|(field, most)| vec!["CAP".into(), field.into(), most.to_string().into()]));
        let line = list.tags.iter().fold(self, |line, tag| line.id("TAG", Some(tag))).value("WINDOW", list.window);
        line.pick(list.pick)
            .value("SPAN", list.span)
            .flag("ALL", list.all)
            .flag("MOVES", list.moves)
            .id("FOR", list.viewer.as_ref())
    }

    fn top(mut self, top: &Top) -> Self {
        if let Some((score, item)) = &top.after {
            self.options.push(vec!["AFTER".into(), score.to_string().into(), item.clone()]);
        }
        self.number(top.count)
            .value("OFFSET", top.offset)
            .list(&top.list)
            .form(top.form)
            .id("AROUND", top.around.as_ref())
    }
}
