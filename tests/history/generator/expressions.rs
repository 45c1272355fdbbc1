//! Random expressions, nearly all with types that fit.

use fastrand::Rng;

use super::Dice;
use crate::history::expression::{COMPARISONS, Expression, Formula, Scalar, Variable};

const NUMBERS: &[f64] = &[0.0, 1.0, 1.0, 2.0, 3.0, 0.5, 10.0, 1.5, -1.0, -2.5, 60_000.0, 3_600_000.0, 1e-7, 1e300];
const TEXTS: &[&[u8]] =
    &[b"red", b"sale", b"\xff<", b"ann", b"bob", b"", b"item:1", b"it's \"a\\b\"", "caf\u{e9}".as_bytes()];

/// The variables to draw on. Neither may be empty.
pub struct Vocabulary {
    pub numbers: Vec<Variable>,
    pub texts: Vec<Variable>,
}

impl Vocabulary {
    pub fn score(&self, rng: &mut Rng, depth: u8) -> Formula {
        Formula(self.number(rng, depth), rng.u64(..))
    }

    pub fn filter(&self, rng: &mut Rng, depth: u8) -> Formula {
        Formula(self.test(rng, depth), rng.u64(..))
    }

    fn number(&self, rng: &mut Rng, depth: u8) -> Expression {
        let numbers = |rng: &mut Rng, count| (0..count).map(|_| self.number(rng, depth - 1)).collect();
        match rng.u8(..if depth == 0 { 6 } else { 20 }) {
            _ if rng.one_in(300) => self.text(rng, 0),
            0..2 => Expression::Constant(constant(rng, false)),
            2..8 => Expression::Variable(rng.pick(&self.numbers)),
            8..10 => Expression::Apply(rng.pick(&["-", "-", "abs", "sign", "sqrt", "ln", "log10"]), numbers(rng, 1)),
            10..15 => Expression::Apply(rng.pick(&["+", "+", "-", "-", "*", "/", "**"]), numbers(rng, 2)),
            15..18 => Expression::Apply(rng.pick(&["min", "max", "coalesce", "wilson"]), numbers(rng, 2)),
            18 => Expression::Apply("if", [vec![self.test(rng, depth - 1)], numbers(rng, 2)].concat()),
            _ => self.test(rng, depth - 1),
        }
    }

    fn text(&self, rng: &mut Rng, depth: u8) -> Expression {
        let texts = |rng: &mut Rng| vec![self.text(rng, depth - 1), self.text(rng, depth - 1)];
        match rng.u8(..if depth == 0 { 6 } else { 8 }) {
            0..3 => Expression::Constant(constant(rng, true)),
            3..6 => Expression::Variable(rng.pick(&self.texts)),
            6 => Expression::Apply("coalesce", texts(rng)),
            _ => Expression::Apply("if", [vec![self.test(rng, depth - 1)], texts(rng)].concat()),
        }
    }

    fn test(&self, rng: &mut Rng, depth: u8) -> Expression {
        let (inner, of_texts) = (depth.saturating_sub(1), rng.one_in(3));
        let value = |rng: &mut Rng| if of_texts { self.text(rng, inner) } else { self.number(rng, inner) };
        match rng.u8(..if depth == 0 { 8 } else { 14 }) {
            0..5 => Expression::Apply(rng.pick(COMPARISONS), vec![value(rng), value(rng)]),
            5 => Expression::In(value(rng).into(), Some((0..rng.u8(..6)).map(|_| constant(rng, of_texts)).collect())),
            6 if rng.bool() => {
                let element = |rng: &mut Rng| constant(rng, !rng.clone().one_in(60));
                Expression::AnyInTags((0..rng.u8(..5)).map(|_| element(rng)).collect())
            }
            6 => Expression::In(self.text(rng, inner).into(), None),
            7 => self.number(rng, inner),
            8..10 => Expression::Apply("not", vec![self.test(rng, inner)]),
            _ => Expression::Apply(rng.pick(&["or", "or", "and"]), vec![self.test(rng, inner), self.test(rng, inner)]),
        }
    }
}

fn constant(rng: &mut Rng, is_text: bool) -> Scalar {
    match is_text {
        _ if rng.one_in(15) => Scalar::Null,
        true => Scalar::Text(rng.pick(TEXTS).into()),
        false => Scalar::Number(rng.pick(NUMBERS)),
    }
}
