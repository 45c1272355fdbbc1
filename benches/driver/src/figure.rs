//! A measured figure and its spread.

use serde::{Deserialize, Serialize};

/// One value for each run.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Samples(pub Vec<f64>);

impl Samples {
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

    pub fn less(&self, amount: f64) -> Samples {
        Samples(self.0.iter().map(|value| value - amount).collect())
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

#[derive(Default, Deserialize, Serialize)]
pub struct Figure {
    pub samples: Samples,
    /// A time limit ended the measurement, so the figure may be too good, and meets no bound.
    pub cut_short: bool,
    /// The same figure for a module that does no work of its own.
    pub floor: Option<f64>,
    /// What the figure was worked out from. The note is printed during a run, and is not published.
    pub note: String,
}

impl From<Samples> for Figure {
    fn from(samples: Samples) -> Self {
        Figure { samples, ..Figure::default() }
    }
}

impl From<f64> for Figure {
    fn from(value: f64) -> Self {
        Samples(vec![value]).into()
    }
}

impl Figure {
    pub fn ratio(above: &Samples, below: &Samples, unit: &str) -> Self {
        let note = format!("{}{unit} against {}{unit}", rounded(above.median()), rounded(below.median()));
        Figure { note, ..above.over(below).into() }
    }

    pub fn cut_short_if(self, cut_short: bool) -> Self {
        Figure { cut_short, ..self }
    }

    /// The median, then the lowest and highest runs where they differ, then any floor.
    pub fn describe(&self, unit: &str) -> String {
        let [low, median, high] = [0.0, 0.5, 1.0].map(|share| rounded(self.samples.quantile(share)));
        let spread = if low == high { String::new() } else { format!(" ({low}–{high})") };
        let floor = self.floor.map(|floor| format!(", floor {}{unit}", rounded(floor))).unwrap_or_default();
        format!("{median}{unit}{spread}{floor}{}", if self.cut_short { ", cut short" } else { "" })
    }
}

/// No more digits than a benchmark can stand behind.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..0.1 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}
