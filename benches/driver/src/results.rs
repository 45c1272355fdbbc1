//! One server's figures, and the file that keeps them between a run and `--publish`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::figure::Figure;
use crate::rows::Row;

#[derive(Deserialize, Serialize)]
pub struct Case {
    pub row: String,
    /// The only case of a row needs no name.
    pub name: String,
    pub figure: Figure,
}

#[derive(Deserialize, Serialize)]
pub struct Results {
    pub server: String,
    pub machine: String,
    /// A checksum of the module that was measured.
    pub build: String,
    /// The sections that ran to their end.
    pub sections: BTreeSet<String>,
    cases: Vec<Case>,
}

impl Results {
    pub fn new(server: String, build: String) -> Result<Self> {
        Ok(Results { server, machine: describe_machine()?, build, sections: BTreeSet::new(), cases: Vec::new() })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))?;
        serde_json::from_str(&text).with_context(|| format!("reading {}", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        fs::write(path, serde_json::to_string_pretty(self)?).with_context(|| format!("writing {}", path.display()))
    }

    pub fn cases(&self, row: &Row) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.row == row.label)
    }

    pub fn worst(&self, row: &Row) -> Option<&Case> {
        self.cases(row).max_by(|left, right| row.excess(&left.figure).total_cmp(&row.excess(&right.figure)))
    }

    pub fn figure(&self, row: &Row, name: &str) -> Result<&Figure> {
        let case = self.cases(row).find(|case| case.name == name);
        Ok(&case.with_context(|| format!("{} has no figure for {}: {name}", self.server, row.label))?.figure)
    }

    pub fn median(&self, row: &Row, name: &str) -> Result<f64> {
        Ok(self.figure(row, name)?.samples.median())
    }

    /// Replaces the same case from an earlier run, if there is one.
    pub fn put(&mut self, case: Case) {
        match self.cases.iter_mut().find(|old| old.row == case.row && old.name == case.name) {
            Some(old) => *old = case,
            None => self.cases.push(case),
        }
    }
}

fn describe_machine() -> Result<String> {
    let field = |file: &str, name: &str| -> Result<Option<String>> {
        let text = fs::read_to_string(file)?;
        Ok(text.lines().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim().to_owned())))
    };
    let processor = field("/proc/cpuinfo", "model name")?.unwrap_or_else(|| std::env::consts::ARCH.into());
    let kibibytes: f64 = field("/proc/meminfo", "MemTotal")?.context("no MemTotal")?.trim_end_matches(" kB").parse()?;
    let cores = std::thread::available_parallelism()?;
    Ok(format!("{cores} cores of {processor}, {:.0} GiB of memory, Linux", kibibytes / 1024.0 / 1024.0))
}
