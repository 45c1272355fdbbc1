//! This file says what the names in an expression mean under a definition.

use super::rules::{Definition, FieldKind, SignalKind, Variable, WindowKind};
use crate::expression::{Kind, Name, Scope};
use crate::refusal::quoted;

const FAMILIES: [&str; 4] = ["values", "standing", "means", "mine"];
const WORDS: &str = "item, tags, visible, now, score, tier";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Score,
    Filter,
    /// The expression is the filter of `HOT.TOTALS`, which spans many periods.
    Totals,
}

/// A setting is the context in which an expression is used.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub definition: &'a Definition,
    pub window: usize,
    pub purpose: Purpose,
    pub viewer: Option<&'a [u8]>,
}

impl Scope for Setting<'_> {
    type Variable = Variable;

    fn resolve(&self, name: &Name<'_>) -> Result<(Variable, Kind), String> {
        let definition = self.definition;
        let variable = match name {
            Name::Word(word) => self.word(word)?,
            Name::Field([b'0'..=b'9', ..]) => return Err("a number needs a digit before its point, as in 0.5".into()),
            Name::Field(field) => Variable::Field(definition.find_field(field)?),
            Name::Member(b"people", name) => Variable::People(definition.find_people(name)?),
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
            Variable::Field(_) | Variable::Visible | Variable::Now => return Ok((variable, Kind::Number)),
            _ if self.purpose == Purpose::Totals => {
                "the filter of HOT.TOTALS may use only item, tags, fields, visible and now"
            }
            Variable::Score | Variable::Tier | Variable::Mine(_) if self.purpose == Purpose::Score => {
                "score, tier and mine can be used in FILTER only"
            }
            Variable::Score | Variable::Tier | Variable::Value(_) if is_fading => {
                "score, tier and values can't be used in a decay window, where they never stand still"
            }
            Variable::Overall(_) if is_fading => {
                "overall can't be used in a decay window, where values never stand still"
            }
            Variable::Mine(_) if self.viewer.is_none() => "mine needs FOR, to say whose",
            _ => return Ok((variable, Kind::Number)),
        };
        Err(problem.into())
    }
}

impl Setting<'_> {
    fn word(&self, word: &[u8]) -> Result<Variable, String> {
        let definition = self.definition;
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
        let definition = self.definition;
        let is_start = |name: &str| name.split_once('-').is_some_and(|(start, _)| start.as_bytes() == word);
        let fix = match definition.signals.iter().find(|signal| is_start(&signal.name)) {
            _ if word == b"people" => "people needs a name from the definition, as in people.week".into(),
            _ if word == b"overall" => "overall needs a signal, as in overall.name".into(),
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
            b"overall" => Variable::Overall,
            _ => {
                return Err(format!(
                    "{} has no parts; a signal can follow {}, overall, and a field stands alone, as in .price",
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
        let signals = self.definition.signals.iter().enumerate().filter(|(_, signal)| fits(signal.kind));
        signals.clone().find(|(_, signal)| signal.name.as_bytes() == name).map(|(at, _)| variable(at)).ok_or_else(
            || {
                let known: Vec<_> = signals.map(|(_, signal)| &*signal.name).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                format!("{} has no signal {}; it has {known}", family.escape_ascii(), quoted(name))
            },
        )
    }
}
