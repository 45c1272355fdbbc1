//! Expressions as trees: how a client spells them, and what they mean, one value at a time.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::Bytes;
use super::coverage::reach_if;
use super::definition::Name;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Scalar {
    Null,
    Number(f64),
    Text(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variable {
    Word(Name),
    Field(Name),
    /// Such as `values` and a signal.
    Member(Name, Name),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Constant(Scalar),
    Variable(Variable),
    /// An operator or a function.
    Apply(Name, Vec<Expression>),
    /// In the list, or else in the tags.
    In(Box<Expression>, Option<Vec<Scalar>>),
    /// Whether any of these is a tag.
    AnyInTags(Vec<Scalar>),
}

/// An expression, and the seed of its spelling. That stays the same, so that the same list is asked for again.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula(pub Expression, pub u64);

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Null,
    Number,
    Text,
}

pub const COMPARISONS: &[Name] = &["==", "!=", "<", "<=", ">", ">="];

impl Scalar {
    pub fn flag(holds: bool) -> Self {
        Self::Number(holds.into())
    }

    pub fn holds(&self) -> bool {
        ![Self::Null, Self::Number(0.0)].contains(self)
    }

    fn kind(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Number(_) => Type::Number,
            Self::Text(_) => Type::Text,
        }
    }

    fn json(&self) -> Option<Json> {
        match self {
            Self::Null => Some(Json::Null),
            Self::Number(1.0) => Some(json!(true)),
            Self::Number(number) => Some(json!(number)),
            Self::Text(text) => str::from_utf8(text).ok().map(Json::from),
        }
    }
}

fn common_type(types: impl IntoIterator<Item = Type>) -> Option<Type> {
    types.into_iter().try_fold(Type::Null, |common, next| match (common, next) {
        (Type::Null, kind) | (kind, Type::Null) => Some(kind),
        _ => (common == next).then_some(next),
    })
}

impl Expression {
    /// `None` if it must be refused.
    fn kind(&self, type_of: &dyn Fn(Variable) -> Option<Type>) -> Option<Type> {
        let number_unless_text = |types: &[Type]| (!types.contains(&Type::Text)).then_some(Type::Number);
        match self {
            Self::Constant(value) => Some(value.kind()),
            Self::Variable(variable) => type_of(*variable),
            Self::In(value, list) => {
                let others = list.as_ref().map_or(vec![Type::Text], |list| list.iter().map(Scalar::kind).collect());
                common_type(others.into_iter().chain([value.kind(type_of)?])).map(|_| Type::Number)
            }
            Self::AnyInTags(list) => {
                common_type(list.iter().map(Scalar::kind).chain([Type::Text])).map(|_| Type::Number)
            }
            Self::Apply(name, operands) => {
                let types = operands.iter().map(|operand| operand.kind(type_of)).collect::<Option<Vec<_>>>()?;
                match *name {
                    "coalesce" => common_type(types),
                    "if" => number_unless_text(&types[..1]).and(common_type(types[1..].to_vec())),
                    _ if COMPARISONS.contains(name) => common_type(types).map(|_| Type::Number),
                    _ => number_unless_text(&types),
                }
            }
        }
    }

    pub fn is_valid(&self, type_of: &dyn Fn(Variable) -> Option<Type>) -> bool {
        self.kind(type_of).is_some_and(|kind| kind != Type::Text)
    }

    pub fn uses(&self, variable: Variable) -> bool {
        match self {
            Self::Constant(_) | Self::AnyInTags(_) => false,
            Self::Variable(own) => *own == variable,
            Self::In(value, _) => value.uses(variable),
            Self::Apply(_, operands) => operands.iter().any(|operand| operand.uses(variable)),
        }
    }

    pub fn evaluate(&self, value_of: &dyn Fn(Variable) -> Scalar, has_tag: &dyn Fn(&[u8]) -> bool) -> Scalar {
        match self {
            Self::Constant(value) => value.clone(),
            Self::Variable(variable) => value_of(*variable),
            Self::In(value, list) => Scalar::flag(match (value.evaluate(value_of, has_tag), list) {
                (Scalar::Null, _) => false,
                (Scalar::Text(tag), None) => has_tag(&tag),
                (value, list) => list.iter().flatten().any(|element| *element == value),
            }),
            Self::AnyInTags(list) => {
                let holds = list.iter().any(|element| matches!(element, Scalar::Text(tag) if has_tag(tag)));
                reach_if(holds && list.len() > 1, "one of an array in the tags");
                Scalar::flag(holds)
            }
            Self::Apply(name, operands) => {
                apply(name, &Vec::from_iter(operands.iter().map(|operand| operand.evaluate(value_of, has_tag))))
            }
        }
    }
}

fn apply(name: Name, operands: &[Scalar]) -> Scalar {
    use Scalar::{Null, Number};
    let number = match (name, operands) {
        ("if", [test, a, b]) => return if test.holds() { a } else { b }.clone(),
        ("coalesce", [Null, value] | [value, _]) => return value.clone(),
        ("not", [a]) => return Scalar::flag(!a.holds()),
        ("and", [a, b]) => return Scalar::flag(a.holds() && b.holds()),
        ("or", [a, b]) => return Scalar::flag(a.holds() || b.holds()),
        ("==", [a, b]) => return Scalar::flag(a == b),
        ("!=", [a, b]) => return Scalar::flag(a != b),
        _ if operands.contains(&Null) => return if COMPARISONS.contains(&name) { Number(0.0) } else { Null },
        ("<", [a, b]) => return Scalar::flag(a < b),
        ("<=", [a, b]) => return Scalar::flag(a <= b),
        (">", [a, b]) => return Scalar::flag(a > b),
        (">=", [a, b]) => return Scalar::flag(a >= b),
        ("-", [Number(a)]) => -a,
        ("abs", [Number(a)]) => a.abs(),
        ("sign", [Number(a)]) => f64::from(*a > 0.0) - f64::from(*a < 0.0),
        ("sqrt", [Number(a)]) => a.sqrt(),
        ("ln", [Number(a)]) => libm::log(*a),
        ("log10", [Number(a)]) => libm::log10(*a),
        ("+", [Number(a), Number(b)]) => a + b,
        ("-", [Number(a), Number(b)]) => a - b,
        ("*", [Number(a), Number(b)]) => a * b,
        ("/", [Number(a), Number(b)]) => a / b,
        ("**", [Number(a), Number(b)]) => libm::pow(*a, *b),
        ("min", [Number(a), Number(b)]) => a.min(*b),
        ("max", [Number(a), Number(b)]) => a.max(*b),
        ("wilson", [Number(..=0.0), _]) => 0.0,
        ("wilson", [Number(up), Number(down)]) => {
            let n = up + down.max(0.0);
            let (p, z2n) = (up / n, 1.96 * 1.96 / n);
            (p + z2n / 2.0 - 1.96 * ((p * (1.0 - p) + z2n / 4.0) / n).sqrt()) / (1.0 + z2n)
        }
        _ => panic!("{name} of {operands:?}"),
    };
    if number.is_finite() { Number(number) } else { Null }
}

struct Speller {
    rng: Rng,
    /// `None` where there can be no parameters.
    prefix: Option<Name>,
    params: Vec<[Bytes; 2]>,
}

impl Formula {
    /// Its text, with few brackets beyond those that it needs, and its parameters, whose names start with `prefix`.
    pub fn spell(&self, prefix: Name) -> (Bytes, Vec<[Bytes; 2]>) {
        let mut speller = Speller { rng: Rng::with_seed(self.1), prefix: Some(prefix), params: Vec::new() };
        (speller.spell(&self.0, 0), speller.params)
    }

    /// With no parameters. `None` if JSON could not hold it.
    pub fn text(&self) -> Option<String> {
        String::from_utf8(Speller { rng: Rng::with_seed(self.1), prefix: None, params: Vec::new() }.spell(&self.0, 0))
            .ok()
    }
}

impl Speller {
    fn param(&mut self, json: Option<Json>) -> Option<Bytes> {
        let (json, name) = (json.filter(|_| self.rng.u8(..3) == 0)?, format!("{}{}", self.prefix?, self.params.len()));
        self.params.push([name.clone().into(), json.to_string().into()]);
        Some(format!("${name}").into())
    }

    fn constant(&mut self, value: &Scalar) -> Bytes {
        self.param(value.json()).unwrap_or_else(|| match (value, self.rng.u8(..3)) {
            (Scalar::Null, _) => "null".into(),
            (Scalar::Number(number @ (0.0 | 1.0)), 0) => (*number == 1.0).to_string().into(),
            (Scalar::Number(number), 0) if number % 60_000.0 == 0.0 && number.abs() < 1e15 => {
                format!("{}m", number / 60_000.0).into()
            }
            (Scalar::Number(number), way) if way == 1 || number.abs() > 1e15 => format!("{number:e}").into(),
            (Scalar::Number(number), _) => number.to_string().into(),
            (Scalar::Text(text), way) => {
                let quote = if way == 0 { b'\'' } else { b'"' };
                let escaped = text
                    .iter()
                    .flat_map(|byte| [quote, b'\\', b'a'].contains(byte).then_some(b'\\').into_iter().chain([*byte]));
                [quote].into_iter().chain(escaped).chain([quote]).collect()
            }
        })
    }

    /// With brackets if it binds less tightly than `least`.
    fn spell(&mut self, expression: &Expression, least: u8) -> Bytes {
        let (level, text) = match expression {
            Expression::Constant(value) => (if *value < Scalar::Number(0.0) { 6 } else { 8 }, self.constant(value)),
            Expression::Variable(Variable::Word(word)) => (8, (*word).into()),
            Expression::Variable(Variable::Field(field)) => (8, format!(".{field}").into()),
            Expression::Variable(Variable::Member(family, signal)) => (8, self.member(family, signal).into()),
            Expression::In(value, list) => (3, self.search(value, "in", list)),
            Expression::AnyInTags(list) => (3, [self.array(list), " in tags".into()].concat()),
            Expression::Apply(name, operands) => self.application(name, operands),
        };
        if level < least || self.rng.u8(..20) == 0 { [b"(", &text[..], b")"].concat() } else { text }
    }

    fn member(&mut self, family: Name, signal: Name) -> String {
        match self.rng.u8(..4) {
            way if way == 0 || signal.contains('-') => format!("{family}['{signal}']"),
            1 | 2 if family == "values" => signal.into(),
            _ => format!("{family}.{signal}"),
        }
    }

    fn search(&mut self, value: &Expression, words: Name, list: &Option<Vec<Scalar>>) -> Bytes {
        let value = self.spell(value, 4);
        let place = list.as_ref().map_or("tags".into(), |list| self.array(list));
        [value, words.into(), place].join(&b' ')
    }

    fn array(&mut self, list: &[Scalar]) -> Bytes {
        self.param(list.iter().map(Scalar::json).collect()).unwrap_or_else(|| {
            [b"[", &Vec::from_iter(list.iter().map(|element| self.constant(element))).join(&b',')[..], b"]"].concat()
        })
    }

    fn application(&mut self, name: Name, operands: &[Expression]) -> (u8, Bytes) {
        let (level, left, right) = match (name, operands) {
            ("not", [Expression::In(value, list)]) if self.rng.bool() => {
                return (3, self.search(value, "not in", list));
            }
            ("not", [Expression::AnyInTags(list)]) if self.rng.bool() => {
                return (3, [self.array(list), " not in tags".into()].concat());
            }
            ("not", [test]) => {
                return (2, [if self.rng.bool() { "not " } else { "!" }.into(), self.spell(test, 2)].concat());
            }
            ("-", [number]) => return (6, ["-".into(), self.spell(number, 6)].concat()),
            ("or", _) => (0, 0, 1),
            ("and", _) => (1, 1, 2),
            _ if COMPARISONS.contains(&name) => (3, 4, 4),
            ("+" | "-", _) => (4, 4, 5),
            ("*" | "/", _) => (5, 5, 6),
            ("**", _) => (7, 8, 6),
            _ => {
                let arguments = Vec::from_iter(operands.iter().map(|operand| self.spell(operand, 0))).join(&b", "[..]);
                return (8, [name.as_bytes(), b"(", &arguments, b")"].concat());
            }
        };
        let sign = match (name, self.rng.bool()) {
            ("or", true) => "||".into(),
            ("and", true) => "&&".into(),
            (_, true) => name.into(),
            (_, false) => format!(" {name}\t"),
        };
        (level, [self.spell(&operands[0], left), sign.into(), self.spell(&operands[1], right)].concat())
    }
}
