//! Rewrites the generated parts of the manual, which stand between `<!-- bench: NAME -->` and `<!-- end -->`.

mod chart;
mod sizing;
mod tables;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::results::Results;
use crate::rows::TABLES;

const PAGES: [&str; 2] = ["docs/operating/performance.md", "README.md"];
const CHART: &str = "docs/images/performance.svg";
const OPEN: &str = "<!-- bench: ";
const CLOSE: &str = "<!-- end -->";

/// Each file becomes a column. The sizing table is worked out from the first file.
pub fn run(files: &[PathBuf], sections: &[&str]) -> Result<()> {
    let servers = files.iter().map(|file| Results::read(file)).collect::<Result<Vec<_>>>()?;
    for results in &servers {
        // Several sections add cases to one row, so the worst case may be in a section that has not run.
        let missing = Vec::from_iter(sections.iter().copied().filter(|name| !results.sections.contains(*name)));
        ensure!(missing.is_empty(), "{} lacks these sections: {}", results.server, missing.join(" "));
    }
    if servers.iter().any(|results| results.build != servers[0].build) {
        eprintln!("warning: these figures come from different builds of the module");
    }
    let mut outputs = vec![(CHART, chart::draw(&servers)?)];
    for page in PAGES {
        outputs.push((page, rewritten(page, &servers).context(page)?));
    }
    for (path, text) in outputs {
        fs::write(path, text).context(path)?;
        println!("Wrote {path}");
    }
    Ok(())
}

fn rewritten(path: &str, servers: &[Results]) -> Result<String> {
    let old = fs::read_to_string(path)?;
    ensure!(old.contains(OPEN), "the page has no marker that starts with {OPEN}");
    let mut parts = old.split(OPEN);
    let mut page = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once(" -->").context("a marker is not closed")?;
        let (_, after) = rest.split_once(CLOSE).with_context(|| format!("{name} has no {CLOSE}"))?;
        page += &format!("{OPEN}{name} -->\n\n{}\n{CLOSE}{after}", block(name, servers)?);
    }
    Ok(page)
}

fn block(name: &str, servers: &[Results]) -> Result<String> {
    match name {
        "headline" => tables::headline(servers),
        "summary" => Ok(servers.iter().map(tables::summary).collect()),
        "sizing" => sizing::table(&servers[0]),
        _ => {
            let table = TABLES.iter().find(|(table, _)| *table == name);
            tables::figures(table.with_context(|| format!("no block is named {name}"))?.1, servers)
        }
    }
}
