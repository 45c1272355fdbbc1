//! This file defines what operators and functions do to rows of numbers.
//! Null is NaN, and each loop is simple enough to be vectorised.

/// This is the normal distribution's quantile for a 95% confidence interval.
const Z: f64 = 1.96;

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Unary {
    Not,
    Negate,
    Abs,
    Sign,
    Sqrt,
    Ln,
    Log10,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Binary {
    Or,
    And,
    Compare(Comparison),
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Coalesce,
    Wilson,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// A test holds if its result is neither 0 nor null.
pub fn holds(test: f64) -> bool {
    test.abs() > 0.0
}

pub fn flag(holds: bool) -> f64 {
    if holds { 1.0 } else { 0.0 }
}

/// Infinity times 0 is NaN, so this turns infinity into null with no branch.
fn finite(number: f64) -> f64 {
    number * 0.0 + number
}

fn unless_null(a: f64, b: f64, result: f64) -> f64 {
    if a.is_nan() | b.is_nan() { f64::NAN } else { result }
}

fn wilson(up: f64, down: f64) -> f64 {
    if up <= 0.0 {
        return 0.0;
    }
    let votes = up + down.max(0.0);
    let (share, spread) = (up / votes, Z * Z / votes);
    (share + spread / 2.0 - Z * ((share * (1.0 - share) + spread / 4.0) / votes).sqrt()) / (1.0 + spread)
}

fn each(rows: &mut [f64], operate: impl Fn(f64) -> f64) {
    rows.iter_mut().for_each(|row| *row = operate(*row));
}

fn each_pair(left: &mut [f64], right: &[f64], operate: impl Fn(f64, f64) -> f64) {
    left.iter_mut().zip(right).for_each(|(a, b)| *a = operate(*a, *b));
}

impl Unary {
    pub fn apply(self, rows: &mut [f64]) {
        match self {
            Self::Not => each(rows, |a| flag(!holds(a))),
            Self::Negate => each(rows, |a| -a),
            Self::Abs => each(rows, f64::abs),
            Self::Sign => each(rows, |a| if holds(a) { 1f64.copysign(a) } else { a }),
            Self::Sqrt => each(rows, f64::sqrt),
            Self::Ln => each(rows, |a| finite(libm::log(a))),
            Self::Log10 => each(rows, |a| finite(libm::log10(a))),
        }
    }

    /// Estimates the nanoseconds per row.
    pub fn cost(self) -> usize {
        match self {
            Self::Ln | Self::Log10 => 25,
            Self::Sqrt => 3,
            _ => 1,
        }
    }
}

impl Binary {
    /// Leaves the results in `left`.
    pub fn apply(self, left: &mut [f64], right: &[f64]) {
        let are_equal = |a: f64, b: f64| (a == b) | (a.is_nan() & b.is_nan());
        match self {
            Self::Or => each_pair(left, right, |a, b| flag(holds(a) | holds(b))),
            Self::And => each_pair(left, right, |a, b| flag(holds(a) & holds(b))),
            Self::Compare(Comparison::Equal) => each_pair(left, right, |a, b| flag(are_equal(a, b))),
            Self::Compare(Comparison::Unequal) => each_pair(left, right, |a, b| flag(!are_equal(a, b))),
            Self::Compare(Comparison::Less) => each_pair(left, right, |a, b| flag(a < b)),
            Self::Compare(Comparison::AtMost) => each_pair(left, right, |a, b| flag(a <= b)),
            Self::Compare(Comparison::Greater) => each_pair(left, right, |a, b| flag(a > b)),
            Self::Compare(Comparison::AtLeast) => each_pair(left, right, |a, b| flag(a >= b)),
            Self::Add => each_pair(left, right, |a, b| finite(a + b)),
            Self::Subtract => each_pair(left, right, |a, b| finite(a - b)),
            Self::Multiply => each_pair(left, right, |a, b| finite(a * b)),
            Self::Divide => each_pair(left, right, |a, b| finite(a / b)),
            Self::Power => each_pair(left, right, |a, b| unless_null(a, b, finite(libm::pow(a, b)))),
            Self::Min => each_pair(left, right, |a, b| unless_null(a, b, if a < b { a } else { b })),
            Self::Max => each_pair(left, right, |a, b| unless_null(a, b, if a > b { a } else { b })),
            Self::Coalesce => each_pair(left, right, |a, b| if a.is_nan() { b } else { a }),
            Self::Wilson => each_pair(left, right, |a, b| unless_null(a, b, finite(wilson(a, b)))),
        }
    }

    /// Estimates the nanoseconds per row.
    pub fn cost(self) -> usize {
        match self {
            Self::Power => 120,
            Self::Wilson => 15,
            Self::Divide => 2,
            _ => 1,
        }
    }
}

pub fn choose(tests: &mut [f64], then: &[f64], otherwise: &[f64]) {
    tests
        .iter_mut()
        .zip(then.iter().zip(otherwise))
        .for_each(|(test, (a, b))| *test = if holds(*test) { *a } else { *b });
}
