//! Rewrites the generated parts of docs/performance.md: what stands between `<!-- bench: NAME -->` and `<!-- end -->`.

mod chart;
mod rows;
mod sizing;
mod tables;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::results::Results;

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/images/performance.svg";
const OPEN: &str = "<!-- bench: ";
const CLOSE: &str = "<!-- end -->";

/// Each file becomes a column. The sizing table is worked from the first.
pub fn run(files: &[PathBuf]) -> Result<()> {
    let servers = files.iter().map(|file| Results::read(file)).collect::<Result<Vec<_>>>()?;
    let old = fs::read_to_string(PAGE).context(PAGE)?;
    let mut parts = old.split(OPEN);
    let mut page = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once(" -->").with_context(|| format!("{PAGE}: a marker is not closed"))?;
        let (_, after) = rest.split_once(CLOSE).with_context(|| format!("{PAGE}: {name} has no {CLOSE}"))?;
        page += &format!("{OPEN}{name} -->\n\n{}\n{CLOSE}{after}", block(name, &servers)?);
    }
    let chart = chart::draw(&servers)?;
    fs::write(PAGE, page)?;
    fs::write(CHART, chart)?;
    println!("Wrote {PAGE} and {CHART}");

    let builds: BTreeSet<_> = servers.iter().flat_map(|server| &server.figures).map(|figure| &figure.build).collect();
    if builds.len() > 1 {
        eprintln!("warning: these figures come from {} builds of the module", builds.len());
    }
    Ok(())
}

fn block(name: &str, servers: &[Results]) -> Result<String> {
    match name {
        "summary" => Ok(servers.iter().map(tables::summary).collect()),
        "sizing" => sizing::table(&servers[0]),
        _ => {
            tables::figures(rows::of_block(name).with_context(|| format!("{PAGE}: no block is named {name}"))?, servers)
        }
    }
}
