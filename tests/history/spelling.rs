//! Commands as a client spells them.

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::offset;

use super::Bytes;
use super::definition::Name;
use super::request::{Event, Form, Groups, List, Pick, Replay, Request, Segment, Set, Top};

impl Request {
    /// `style` decides the order of the options, the case of their keywords and the spelling of their values.
    pub fn args(&self, key: &[u8], style: &mut Rng) -> Vec<Bytes> {
        let Line { name, fixed, mut options } = self.line(style.bool());
        let fills = Vec::from_iter(options.iter().filter(|option| option[0] == b"FILL").cloned());
        style.shuffle(&mut options);
        // The order of these has a meaning.
        options.iter_mut().filter(|option| option[0] == b"FILL").zip(fills).for_each(|(place, fill)| *place = fill);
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
            Self::DefineIfLost(definition) => Line::new("DEFINE").number(definition.to_json(terse)).flag("NX", true),
            Self::Tick { time, force } => time.iter().fold(Line::new("TICK"), Line::number).flag("FORCE", *force),
            Self::Clear { window, pick, signal, marks } => {
                Line::new("CLEAR").word(window).pick(*pick).value("SIGNAL", *signal).flag("MARKS", *marks)
            }
            Self::Event(event) => event.line(),
            Self::Madd { common, pairs, outcomes } => {
                let line = Line::new("MADD").word(common.signal).number(pairs.len());
                let line = pairs.iter().fold(line, |line, (item, actor)| line.word(item).word(actor));
                common.with_options(line).flag("OUTCOMES", *outcomes)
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
            Self::Actors { signal, item, count, offset, since, json } => {
                let line = Line::new("ACTORS").word(signal).word(item).number(count);
                line.value("OFFSET", *offset).value("SINCE", *since).flag("JSON", *json)
            }
            Self::Totals { item, list, json } => {
                Line::new("TOTALS").id("ITEM", item.as_ref()).list(list).flag("JSON", *json)
            }
            Self::AddPerson { people, item, actor, time } => {
                Line::new("ADDPERSON").word(people).word(item).word(actor).number(time)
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
            Self::History { item, window, segment, json } => {
                Line::new("HISTORY").word(item).value("WINDOW", *window).segments("IN", segment).flag("JSON", *json)
            }
            Self::Scan { count } => Line::new("SCAN").number(0).value("COUNT", *count),
            Self::Export { count, steps } => Line::new("EXPORT").number(0).value("COUNT", *count).flag("STEPS", *steps),
            Self::Replay(Replay { stamp, run, events, segments, backfill }) => {
                let mut line = events.iter().fold(
                    Line::new("REPLAY").number(stamp).number(run).number(events.len()),
                    |line, event| {
                        let line = line.number(event.at.expect("a time")).word(event.signal);
                        line.word(&event.item).word(&event.actor).word(event.replayed_value())
                    },
                );
                let columns =
                    segments.iter().map(|(name, values)| [&["IN".into(), (*name).into()], &values[..]].concat());
                line.options.extend(columns);
                line.flag("BACKFILL", *backfill)
            }
            Self::Receipts(signal) => Line::new("RECEIPTS").word(signal),
            Self::AddReceipt(signal, receipt) => {
                receipt.numbers().iter().fold(Line::new("ADDRECEIPT").word(signal), Line::number)
            }
            Self::Import { window, signal, item, value, at, segment } => {
                let line = Line::new("IMPORT").word(window).word(signal).word(item).number(value);
                line.value("AT", *at).segments("IN", segment)
            }
            Self::DryRun(definition) => Line::new("DEFINE").number(definition.to_json(terse)).flag("DRYRUN", true),
            Self::Info { json } => Line::new("INFO").flag("JSON", *json),
            Self::Malformed(name, rest) => Line::new(name).words(rest),
        }
    }
}

fn respell(keyword: &[u8], number: i64, way: u8) -> Option<String> {
    let time = || Timestamp::from_millisecond(number).ok();
    match (keyword, way) {
        (b"AT" | b"FROM" | b"UNTIL" | b"SINCE", 0) => Some(format!("{number}.75")),
        (b"AT" | b"FROM" | b"UNTIL" | b"SINCE", 1) => Some(time()?.to_string()),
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
        self.with_options(line).form(self.form).value("WINDOW", self.window)
    }

    /// As `REPLAY` takes it.
    pub fn replayed_value(&self) -> Bytes {
        if self.undo { "undo".into() } else { self.value.map(|value| value.to_string().into()).unwrap_or_default() }
    }

    /// Those that `MADD` takes too.
    fn with_options(&self, line: Line) -> Line {
        let line = line.value("AT", self.at).id(if self.retry { "RETRY" } else { "ID" }, self.token.as_ref());
        let line = line.segments("IN", &self.segments).segments("STANDSIN", &self.stands_in);
        line.flag("IMPORT", self.import).flag("BACKFILL", self.backfill).flag("NOMKBOARD", self.nomkboard)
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
            .flag("NOMKBOARD", self.nomkboard)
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

    fn segments<'a>(mut self, keyword: &str, segments: impl IntoIterator<Item = &'a Segment>) -> Self {
        self.options
            .extend(segments.into_iter().map(|(name, value)| vec![keyword.into(), (*name).into(), value.clone()]));
        self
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
            .segments("IN", &list.segment)
            .value("SPAN", list.span)
            .flag("ALL", list.all)
            .flag("INVISIBLE", list.invisible)
            .flag("MOVES", list.moves)
            .id("FOR", list.viewer.as_ref())
    }

    fn top(mut self, top: &Top) -> Self {
        if let Some((score, item)) = &top.after {
            self.options.push(vec!["AFTER".into(), score.to_string().into(), item.clone()]);
        }
        self.options.extend(top.fills.iter().map(|window| vec!["FILL".into(), (*window).into()]));
        self.number(top.count)
            .value("OFFSET", top.offset)
            .list(&top.list)
            .form(top.form)
            .id("AROUND", top.around.as_ref())
    }
}
