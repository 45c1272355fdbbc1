//! Prints each figure beside its targets as it is measured.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::Result;

use crate::boards::MADD;
use crate::figure::{Figure, Samples, Target};
use crate::race::Costs;
use crate::results::Results;
use crate::stock::FLOOR;

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn progress(what: impl Display) {
    let seconds = STARTED.elapsed().as_secs();
    eprintln!("[{}:{:02}] {what}", seconds / 60, seconds % 60);
}

pub struct Report {
    results: Results,
    build: String,
    /// Where the figures go. A run at reduced size has none, and is not judged either.
    file: Option<PathBuf>,
    table: String,
    cut_short: bool,
    misses: Vec<String>,
}

impl Report {
    pub fn new(results: Results, build: String, file: Option<PathBuf>) -> Self {
        Report { results, build, file, table: String::new(), cut_short: false, misses: Vec::new() }
    }

    /// Starts the table that the next figures belong to.
    pub fn table(&mut self, name: &str, title: &str) {
        println!("\n{title}");
        self.table = name.into();
        self.cut_short = false;
    }

    /// Says whether a time limit ended the measurement behind the next figures of this table.
    pub fn cut_short(&mut self, cut_short: bool) {
        self.cut_short = cut_short;
    }

    pub fn show(&mut self, label: impl Display, samples: &Samples, unit: &str) {
        self.judge(label, samples, unit, Target::default());
    }

    pub fn judge(&mut self, label: impl Display, samples: &Samples, unit: &str, target: Target) {
        self.judge_over_floor(label, samples, None, unit, target);
    }

    /// The time of one way over another's, with the floor in the place of whichever is the module's.
    pub fn compare(&mut self, label: impl Display, costs: &Costs, [above, below]: [&str; 2], target: Target) {
        let floor = match [above, below].map(|way| way.starts_with("HOT.")) {
            _ if !costs.has(FLOOR) || [above, below].contains(&MADD) => None,
            [true, false] => Some(costs.time_ratio(FLOOR, below).median()),
            [false, true] => Some(costs.time_ratio(above, FLOOR).median()),
            _ => None,
        };
        self.judge_over_floor(label, &costs.time_ratio(above, below), floor, "×", target);
    }

    pub fn judge_over_floor(
        &mut self,
        label: impl Display,
        samples: &Samples,
        floor: Option<f64>,
        unit: &str,
        target: Target,
    ) {
        let figure = Figure {
            table: self.table.clone(),
            label: label.to_string(),
            unit: unit.into(),
            samples: samples.clone(),
            target,
            cut_short: self.cut_short,
            floor,
            build: self.build.clone(),
        };
        let mut line = format!("  {:<66} {:<32}", figure.label, figure.value());
        for (name, bound, missed) in [("must", target.must, "MISSED"), ("aim", target.aim, "missed")] {
            let Some(bound) = bound else { continue };
            let verdict = match (&self.file, figure.meets(bound)) {
                (None, _) => "",
                (_, true) => "met",
                (_, false) => missed,
            };
            line += &format!(" {name} {:<9} {verdict:<7}", figure.describe(bound));
        }
        println!("{}", line.trim_end());
        if self.file.is_some() && figure.misses_must() {
            self.misses.push(format!("{} [{}]", line.trim_end(), figure.table));
        }
        self.results.put(figure);
    }

    pub fn save(&self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), |file| self.results.write(file))
    }

    /// Prints the verdict, and tells whether every must was met.
    pub fn conclude(&self) -> bool {
        println!("\nEvery reply was right.");
        let Some(file) = &self.file else {
            println!("At this reduced size, no figure is judged or kept.");
            return true;
        };
        match self.misses.as_slice() {
            [] => println!("Every must that was measured is met."),
            misses => println!("Missed:\n{}", misses.join("\n")),
        }
        println!("The figures are in {}", file.display());
        self.misses.is_empty()
    }
}
