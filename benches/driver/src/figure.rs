//! A measured figure, its spread and its targets.

use serde::{Deserialize, Serialize};

/// One value for each run.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    pub fn one(value: f64) -> Self {
        Samples(vec![value])
    }

    pub fn push(&mut self, value: f64) {
        self.0.push(value);
    }

    /// The ratio within each run, which is steadier than a ratio of medians.
    pub fn over(&self, below: &Samples) -> Samples {
        Samples(self.0.iter().zip(&below.0).map(|(above, below)| above / below).collect())
    }

    pub fn per(&self, count: usize) -> Samples {
        Samples(self.0.iter().map(|value| value / count as f64).collect())
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let place = (sorted.len() - 1) as f64 * share;
        let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn max(&self) -> f64 {
        self.quantile(1.0)
    }
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

impl Bound {
    fn holds(self, value: f64) -> bool {
        match self {
            Bound::AtMost(limit) => value <= limit,
            Bound::AtLeast(limit) => value >= limit,
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Target {
    pub must: Option<Bound>,
    pub aim: Option<Bound>,
}

impl Target {
    pub const fn at_most(must: f64) -> Self {
        Target { must: Some(Bound::AtMost(must)), aim: None }
    }

    pub const fn at_least(must: f64) -> Self {
        Target { must: Some(Bound::AtLeast(must)), aim: None }
    }

    pub const fn aiming(self, aim: f64) -> Self {
        let aim = if matches!(self.must, Some(Bound::AtLeast(_))) { Bound::AtLeast(aim) } else { Bound::AtMost(aim) };
        Target { aim: Some(aim), ..self }
    }
}

#[derive(Deserialize, Serialize)]
pub struct Figure {
    /// The table of docs/performance.md that shows it.
    pub table: String,
    pub label: String,
    /// As printed after the number, with its space if it takes one.
    pub unit: String,
    pub samples: Samples,
    pub target: Target,
    /// A time limit ended the measurement, so the figure may flatter, and meets no bound.
    #[serde(default)]
    pub cut_short: bool,
    /// The same figure for a module that does no work of its own.
    pub floor: Option<f64>,
    /// A checksum of the library that was measured.
    pub build: String,
}

impl Figure {
    /// The median, then the lowest and highest runs where they differ, then any floor.
    pub fn value(&self) -> String {
        let [low, median, high] = [0.0, 0.5, 1.0].map(|share| rounded(self.samples.quantile(share)));
        let spread = if low == high { String::new() } else { format!(" ({low}–{high})") };
        let floor = self.floor.map(|floor| format!(", floor {}{}", rounded(floor), self.unit)).unwrap_or_default();
        format!("{median}{}{spread}{floor}{}", self.unit, if self.cut_short { ", cut short" } else { "" })
    }

    pub fn meets(&self, bound: Bound) -> bool {
        !self.cut_short && bound.holds(self.samples.median())
    }

    pub fn misses_must(&self) -> bool {
        self.target.must.is_some_and(|must| !self.meets(must))
    }

    pub fn describe(&self, bound: Bound) -> String {
        match bound {
            Bound::AtMost(limit) => format!("≤ {limit}{}", self.unit),
            Bound::AtLeast(limit) => format!("≥ {limit}{}", self.unit),
        }
    }
}

/// No more digits than a benchmark can stand behind.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        ..0.1 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}
