//! An expression that has been checked against a board: what its names mean, and what else its results depend on.

use super::parts::Parts;
use crate::board::definition::{FieldKind, MINUTE_MS, SignalKind, WindowKind};
use crate::board::signals::ActorKey;
use crate::expression::{Kind, Name, Params, Program, Scope, Syntax};
use crate::refusal::{Refusable, invalid, quoted};

const FAMILIES: [&str; 4] = ["values", "standing", "means", "mine"];
const WORDS: &str = "item, tags, visible, now, score, tier";
/// In nanoseconds a row.
const COST_OF_LOOKUP: usize = 50;
const COST_OF_COLUMN: usize = 2;

/// Signals and fields go by their position.
#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    Item,
    Tags,
    Visible,
    Now,
    Score,
    Tier,
    Field(usize),
    Value(usize),
    Standing(usize),
    Mean(usize),
    Mine(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    By,
    Filter,
}

/// Where an expression is used.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub parts: Parts<'a>,
    pub window: usize,
    pub purpose: Purpose,
    pub viewer: Option<&'a [u8]>,
}

pub struct Formula {
    pub program: Program<Variable>,
    /// Only if the program depends on it, so that lists are shared where they can be.
    pub viewer: Option<ActorKey>,
    moment: Moment,
}

/// All that a program's results take from the time. What it doesn't use is 0.
#[derive(Clone, Copy, PartialEq)]
struct Moment {
    now: i64,
    /// When the viewer's marks next end by themselves.
    marks_end: i64,
}

impl Moment {
    fn of(program: &Program<Variable>, viewer: Option<&ActorKey>, Parts { clock, signals, .. }: Parts<'_>) -> Self {
        let marks_end = |variable: &Variable| match variable {
            Variable::Mine(signal) => viewer.map(|viewer| signals[*signal].marks_end(viewer, clock)),
            _ => None,
        };
        let uses_now = program.variables().contains(&Variable::Now);
        Self {
            now: if uses_now { clock.read_time() / MINUTE_MS * MINUTE_MS } else { 0 },
            marks_end: program.variables().iter().filter_map(marks_end).min().unwrap_or(0),
        }
    }
}

impl Formula {
    pub fn new(syntax: &Syntax<'_>, params: &Params<'_>, setting: Setting<'_>) -> Refusable<Self> {
        let option = if setting.purpose == Purpose::By { "BY" } else { "FILTER" };
        let program = syntax
            .check(&setting, params)
            .map_err(|mistake| invalid!("{option}, {}", mistake.describe(syntax.text)))?;
        let is_personal = program.variables().iter().any(|variable| matches!(variable, Variable::Mine(_)));
        let viewer = setting.viewer.filter(|_| is_personal).map(ActorKey::new);
        Ok(Self { moment: Moment::of(&program, viewer.as_ref(), setting.parts), viewer, program })
    }

    pub fn now(&self) -> i64 {
        self.moment.now
    }

    /// Whether the same expression would now make the same formula. The definition must be the one that it was made under.
    pub fn is_current(&self, parts: Parts<'_>) -> bool {
        self.moment == Moment::of(&self.program, self.viewer.as_ref(), parts)
    }

    pub fn uses(&self, is_wanted: impl Fn(Variable) -> bool) -> bool {
        self.program.variables().iter().copied().any(is_wanted)
    }

    /// Hands `put` all that its results depend on, beside the board.
    pub fn identify(&self, mut put: impl FnMut(&[u8])) {
        put(&self.moment.now.to_le_bytes());
        put(&self.moment.marks_end.to_le_bytes());
        for text in [self.viewer.as_deref().unwrap_or_default(), self.program.identity()] {
            put(&(text.len() as u32).to_le_bytes());
            put(text);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.program.bytes() + 3 * self.viewer.as_deref().map_or(0, <[u8]>::len)
    }

    /// Roughly, in nanoseconds a row, where a value is a sum over `periods`.
    pub fn cost(&self, periods: usize) -> usize {
        let cost = |variable: &Variable| match variable {
            Variable::Mine(_) | Variable::Mean(_) | Variable::Tier => COST_OF_LOOKUP,
            Variable::Value(_) => COST_OF_COLUMN * periods,
            _ => COST_OF_COLUMN,
        };
        self.program.cost() + self.program.variables().iter().map(cost).sum::<usize>()
    }
}

impl Scope for Setting<'_> {
    type Variable = Variable;

    fn resolve(&self, name: &Name<'_>) -> Result<(Variable, Kind), String> {
        let definition = self.parts.definition;
        let variable = match name {
            Name::Word(word) => self.word(word)?,
            Name::Field([b'0'..=b'9', ..]) => return Err("a number needs a digit before its point, as in 0.5".into()),
            Name::Field(field) => Variable::Field(definition.find_field(field)?),
            Name::Member(family, signal) => self.member(family, signal)?,
        };
        let is_fading = matches!(definition.windows[self.window].kind, WindowKind::Decay { .. });
        let problem = match variable {
            Variable::Item => return Ok((variable, Kind::Text)),
            Variable::Field(at) if definition.fields[at].kind == FieldKind::Text => return Ok((variable, Kind::Text)),
            Variable::Tags => return Ok((variable, Kind::Set)),
            Variable::Now if !definition.has_time_field() => {
                "now needs a board with a time field; declare one under \"fields\""
            }
            Variable::Score | Variable::Tier | Variable::Mine(_) if self.purpose == Purpose::By => {
                "score, tier and mine can be used in FILTER only"
            }
            Variable::Score | Variable::Tier | Variable::Value(_) if is_fading => {
                "score, tier and values can't be used in a decay window, where they never stand still"
            }
            Variable::Mine(_) if self.viewer.is_none() => "mine needs FOR, to say whose",
            _ => return Ok((variable, Kind::Number)),
        };
        Err(problem.into())
    }
}

impl Setting<'_> {
    fn word(&self, word: &[u8]) -> Result<Variable, String> {
        let definition = self.parts.definition;
        Ok(match word {
            b"item" => Variable::Item,
            b"tags" => Variable::Tags,
            b"visible" => Variable::Visible,
            b"now" => Variable::Now,
            b"score" => Variable::Score,
            b"tier" => Variable::Tier,
            _ if FAMILIES.iter().any(|family| family.as_bytes() == word) => {
                return Err(format!("{0} needs a signal, as in {0}.name or {0}[\"name\"]", word.escape_ascii()));
            }
            _ => Variable::Value(definition.signal_named(word).ok_or_else(|| self.unknown_word(word))?),
        })
    }

    fn unknown_word(&self, word: &[u8]) -> String {
        let definition = self.parts.definition;
        let is_start = |name: &str| name.split_once('-').is_some_and(|(start, _)| start.as_bytes() == word);
        let fix = match definition.signals.iter().find(|signal| is_start(&signal.name)) {
            _ if definition.field_named(word).is_some() => format!("a field has a dot, as in .{}", word.escape_ascii()),
            Some(signal) => format!("a name with a dash is written values[\"{}\"]", signal.name),
            None if word.iter().any(u8::is_ascii_uppercase) => {
                "words of the language are lower case, and a text needs quotes".into()
            }
            None => "a text needs quotes".into(),
        };
        let signals = definition.signals.iter().map(|signal| signal.name.to_string());
        let known: Vec<_> = signals.chain(definition.fields.iter().map(|field| format!(".{}", field.name))).collect();
        format!("unknown name {}; {fix}. Known: {}, {WORDS}", quoted(word), known.join(", "))
    }

    fn member(&self, family: &[u8], name: &[u8]) -> Result<Variable, String> {
        let variable: fn(usize) -> Variable = match family {
            b"values" => Variable::Value,
            b"standing" => Variable::Standing,
            b"means" => Variable::Mean,
            b"mine" => Variable::Mine,
            _ => {
                return Err(format!(
                    "{} has no parts; a signal can follow {}, and a field stands alone, as in .price",
                    quoted(family),
                    FAMILIES.join(", ")
                ));
            }
        };
        let fits = |kind| match kind {
            SignalKind::Count(_) => family != b"standing" && family != b"means",
            SignalKind::Toggle(_) => family != b"means",
            SignalKind::Rating { .. } => true,
        };
        let signals = self.parts.definition.signals.iter().enumerate().filter(|(_, signal)| fits(signal.kind));
        signals.clone().find(|(_, signal)| signal.name.as_bytes() == name).map(|(at, _)| variable(at)).ok_or_else(
            || {
                let known: Vec<_> = signals.map(|(_, signal)| &*signal.name).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                format!("{} has no signal {}; it has {known}", family.escape_ascii(), quoted(name))
            },
        )
    }
}
