//! Prints each case as it is measured, and at the end a verdict with one line for each bound.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::Result;

use crate::figure::Figure;
use crate::results::{Case, Results};
use crate::rows::{self, Row};

pub struct Report {
    results: Results,
    /// A run at a reduced size has no file, and is not judged.
    file: Option<PathBuf>,
}

impl Report {
    /// Starts from the figures in `file`, if they were measured on the same module.
    pub fn new(empty: Results, file: Option<PathBuf>) -> Self {
        let saved = file.as_ref().and_then(|file| Results::read(file).ok());
        Report { results: saved.filter(|saved| saved.build == empty.build).unwrap_or(empty), file }
    }

    /// Records the only case of a row.
    pub fn add(&mut self, row: &Row, figure: impl Into<Figure>) {
        self.add_case(row, "", figure);
    }

    pub fn add_case(&mut self, row: &Row, name: impl Display, figure: impl Into<Figure>) {
        let case = Case { row: row.label.into(), name: name.to_string(), figure: figure.into() };
        println!("{}", self.line(row, &case));
        self.results.put(case);
    }

    fn line(&self, row: &Row, Case { name, figure, .. }: &Case) -> String {
        let is_judged = self.file.is_some() || figure.cut_short;
        let verdict = if is_judged && row.is_missed_by(figure) { "MISSED" } else { "" };
        let name = if name.is_empty() { String::new() } else { format!(" [{name}]") };
        let note = if figure.note.is_empty() { String::new() } else { format!("; {}", figure.note) };
        let aim = row.aim.map(|aim| format!("; aim {aim}{}", row.unit)).unwrap_or_default();
        let (value, must, label) = (figure.describe(row.unit), row.describe_must(), row.label.replace('`', ""));
        format!("{verdict:<6} {value:<32} {must:<10} {label}{name}{note}{aim}")
    }

    pub fn finish_section(&mut self, name: &str) -> Result<()> {
        self.results.sections.insert(name.into());
        self.file.as_ref().map_or(Ok(()), |file| self.results.write(file))
    }

    /// Prints the verdict. Returns false if a must is missed.
    pub fn conclude(&self) -> bool {
        println!("\nEvery reply was right.");
        let Some(file) = &self.file else {
            println!("At this reduced size, no figure is judged or saved.");
            return true;
        };
        let bounded = rows::all().filter(|row| row.must.is_some());
        let worst = Vec::from_iter(bounded.filter_map(|row| Some((row, self.results.worst(row)?))));
        println!("The worst case of each must, from all the figures of this module in {}:", file.display());
        worst.iter().for_each(|(row, case)| println!("{}", self.line(row, case)));
        let missed = worst.iter().filter(|(row, case)| row.is_missed_by(&case.figure)).count();
        println!("{} of {} musts are met.", worst.len() - missed, worst.len());
        missed == 0
    }
}
