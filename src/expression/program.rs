//! This file runs a checked expression: steps that each work on a block of rows, on a stack of such blocks.
//!
//! Every value is a double.
//! A text is a number that says where to find it, so that only comparing one looks at its bytes.

use std::hash::{Hash, Hasher};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;

pub use super::arithmetic::holds;
use super::arithmetic::{Binary, Comparison, Unary, choose, flag};
use super::digest::secret_digest;
use super::params::{ConstantSet, TextBytes};

pub const BLOCK: usize = 64;
pub const NULL: f64 = f64::NAN;
/// A text's number is `source * TEXTS_PER_VARIABLE + n`, where `n` identifies the text within its source.
/// The source is 0 for a literal, and otherwise one more than the variable's position.
const TEXTS_PER_VARIABLE: u64 = 1 << 32;
const BYTES_PER_STEP: usize = 64;

pub type Block = [f64; BLOCK];

/// `Inputs` gives the values of the variables `V` in some rows.
pub trait Inputs<V> {
    /// Fills the rows with finite numbers or `NULL`. A text is loaded as a `u32` that the method `text` can look up.
    fn load(&self, variable: V, into: &mut Block);

    fn text(&self, variable: V, number: u32) -> &[u8];

    /// Returns a mask of the rows in which the set contains the text.
    fn holders(&self, set: V, text: &[u8]) -> u64;
    /// Returns a mask of the rows in which the set contains a text that `is_wanted` accepts.
    fn holders_of_any(&self, set: V, is_wanted: &dyn Fn(&[u8]) -> bool) -> u64;
}

#[derive(Clone)]
pub enum Step<V> {
    Number(f64),
    /// This step pushes the literal at this position.
    Literal(usize),
    /// This step pushes the variable at this position.
    Load(usize),
    LoadText(usize),
    Unary(Unary),
    Binary(Binary),
    CompareTexts(Comparison),
    If,
    InNumbers(Arc<ConstantSet>),
    InTexts(Arc<ConstantSet>),
    InSet(V),
    /// This step pushes whether the set contains any of the texts.
    AnyInSet(V, Arc<ConstantSet>),
}

pub struct Program<V> {
    pub(super) steps: Vec<Step<V>>,
    /// Each variable is loaded once, however often it is named.
    pub(super) variables: Vec<V>,
    pub(super) literals: Vec<TextBytes>,
    pub(super) stack_size: usize,
}

impl<V: Copy + PartialEq> Program<V> {
    pub(super) fn with_capacity(steps: usize) -> Self {
        Self { steps: Vec::with_capacity(steps), variables: Vec::new(), literals: Vec::new(), stack_size: 0 }
    }

    pub(super) fn position_of(&mut self, variable: V) -> usize {
        self.variables.iter().position(|known| *known == variable).unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        })
    }

    pub(super) fn add_literal(&mut self, text: TextBytes) -> Step<V> {
        self.literals.push(text);
        Step::Literal(self.literals.len() - 1)
    }
}

/// Two programs of one scope give the hasher the same bytes only if they compute the same results, however they were
/// spelled.
impl<V: Hash> Hash for Program<V> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.steps.len().hash(hasher);
        for step in &self.steps {
            mem::discriminant(step).hash(hasher);
            match step {
                Step::Number(number) => number.to_bits().hash(hasher),
                Step::Literal(at) => secret_digest(&self.literals[*at]).hash(hasher),
                Step::Load(at) | Step::LoadText(at) => self.variables[*at].hash(hasher),
                Step::Unary(unary) => unary.hash(hasher),
                Step::Binary(binary) => binary.hash(hasher),
                Step::CompareTexts(comparison) => comparison.hash(hasher),
                Step::If => {}
                Step::InNumbers(list) | Step::InTexts(list) => list.digest.hash(hasher),
                Step::InSet(set) => set.hash(hasher),
                Step::AnyInSet(set, list) => (set, list.digest).hash(hasher),
            }
        }
    }
}

impl<V: Copy> Program<V> {
    pub fn variables(&self) -> &[V] {
        &self.variables
    }

    /// Returns an upper bound on the allocated bytes.
    pub fn bytes(&self) -> usize {
        let mut counted = HashSet::new();
        let bytes_of = |step: &Step<V>| match step {
            Step::Literal(at) => 2 * self.literals[*at].len(),
            // All the uses of one parameter share its set.
            Step::InNumbers(list) | Step::InTexts(list) | Step::AnyInSet(_, list)
                if counted.insert(Arc::as_ptr(list)) =>
            {
                list.bytes
            }
            _ => 0,
        };
        self.steps.capacity() * BYTES_PER_STEP + self.steps.iter().map(bytes_of).sum::<usize>()
    }

    /// Estimates the nanoseconds per row, without the loading of variables.
    pub fn cost(&self) -> usize {
        let per_text = 25 + self.literals.iter().map(|text| text.len()).max().unwrap_or(0) / 16;
        let texts_vary = self.steps.iter().any(|step| matches!(step, Step::LoadText(_) | Step::If));
        let cost = |step: &Step<V>| match step {
            Step::Unary(unary) => unary.cost(),
            Step::Binary(binary) => binary.cost(),
            Step::CompareTexts(_) => per_text,
            // A long list is not in the processor's cache.
            Step::InTexts(list) => per_text + (list.bytes / 4_096).min(100),
            Step::InNumbers(_) => 5,
            Step::InSet(_) if texts_vary => 2 * per_text,
            Step::InSet(_) => per_text / 16,
            Step::AnyInSet(..) => 6 * per_text,
            _ => 1,
        };
        self.steps.iter().map(cost).sum()
    }

    fn text<'a>(&'a self, number: f64, inputs: &'a impl Inputs<V>) -> Option<&'a [u8]> {
        let (variable, own) = (number as u64 / TEXTS_PER_VARIABLE, number as u64 as u32);
        (!number.is_nan()).then(|| match (variable as usize).checked_sub(1) {
            Some(variable) => inputs.text(self.variables[variable], own),
            None => &*self.literals[own as usize],
        })
    }

    /// Works out `rows` of the result. `scratch` is working memory, which the next run can reuse.
    pub fn run<'a>(&self, inputs: &impl Inputs<V>, rows: Range<usize>, scratch: &'a mut Vec<Block>) -> &'a Block {
        scratch.resize(self.variables.len() + self.stack_size, [0.0; BLOCK]);
        let (loaded, stack) = scratch.split_at_mut(self.variables.len());
        self.variables.iter().zip(&mut *loaded).for_each(|(variable, block)| inputs.load(*variable, block));
        let mut height = 0;
        for step in &self.steps {
            height = height + 1 - step.operands();
            let (first, others) = stack[height - 1..].split_first_mut().expect("the stack was measured");
            let (first, other) = (&mut first[rows.clone()], |at: usize| &others[at][rows.clone()]);
            match step {
                Step::Number(number) => first.fill(*number),
                Step::Literal(at) => first.fill(*at as f64),
                Step::Load(at) => first.copy_from_slice(&loaded[*at][rows.clone()]),
                Step::LoadText(at) => {
                    let base = ((*at as u64 + 1) * TEXTS_PER_VARIABLE) as f64;
                    first.iter_mut().zip(&loaded[*at][rows.clone()]).for_each(|(text, own)| *text = base + own);
                }
                Step::Unary(unary) => unary.apply(first),
                Step::Binary(binary) => binary.apply(first, other(0)),
                Step::CompareTexts(comparison) => self.compare_texts(*comparison, first, other(0), inputs),
                Step::If => choose(first, other(0), other(1)),
                Step::InNumbers(list) => first.iter_mut().for_each(|row| *row = flag(list.has_number(*row))),
                Step::InTexts(list) => first
                    .iter_mut()
                    .for_each(|row| *row = flag(self.text(*row, inputs).is_some_and(|text| list.has_text(text)))),
                Step::InSet(set) => self.look_up(*set, first, rows.start, inputs),
                Step::AnyInSet(set, list) => {
                    let holders = inputs.holders_of_any(*set, &|text| list.has_text(text));
                    rows.clone().zip(first).for_each(|(row, result)| *result = flag(holders >> row & 1 == 1));
                }
            }
        }
        &stack[0]
    }

    /// Replaces each pair of texts by -1, 0 or 1, which compares with 0 as the two texts compare with each other.
    fn compare_texts(&self, comparison: Comparison, left: &mut [f64], right: &[f64], inputs: &impl Inputs<V>) {
        let mut zeros = [0.0; BLOCK];
        for ((a, b), zero) in left.iter_mut().zip(right).zip(&mut zeros) {
            match self.text(*a, inputs).zip(self.text(*b, inputs)) {
                Some((text, other)) => *a = f64::from(text.cmp(other) as i8),
                None => *zero = *b,
            }
        }
        Binary::Compare(comparison).apply(left, &zeros);
    }

    /// A literal is the same in every row, and is looked up once.
    fn look_up(&self, set: V, texts: &mut [f64], first_row: usize, inputs: &impl Inputs<V>) {
        let (mut last, mut holders) = (NULL, 0);
        for (row, text) in (first_row..).zip(texts) {
            if *text != last {
                (last, holders) = (*text, self.text(*text, inputs).map_or(0, |text| inputs.holders(set, text)));
            }
            *text = flag(holders >> row & 1 == 1);
        }
    }
}

impl<V> Step<V> {
    pub(super) fn operands(&self) -> usize {
        match self {
            Self::Number(_) | Self::Literal(_) | Self::Load(_) | Self::LoadText(_) | Self::AnyInSet(..) => 0,
            Self::Unary(_) | Self::InNumbers(_) | Self::InTexts(_) | Self::InSet(_) => 1,
            Self::Binary(_) | Self::CompareTexts(_) => 2,
            Self::If => 3,
        }
    }
}
