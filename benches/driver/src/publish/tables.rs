//! Figures as Markdown, with a column for each server.

use anyhow::{Context, Result};

use crate::results::Results;
use crate::rows::{self, Bound, CALENDAR_TOP_TEN, Row, STANDARD_BOARD};

/// Each line of the README's table: what is measured, its baseline, and the row and case that have the figure.
const HEADLINE: [(&str, &str, Row, &str); 8] = [
    ("`HOT.VIEW`", "a bare `ZINCRBY`, which drops no repeats", rows::VIEW, STANDARD_BOARD),
    ("a typed client's view, which is safe to retry", "a bare `ZINCRBY`", rows::TYPED_VIEW, STANDARD_BOARD),
    ("`HOT.VIEW`", "a tuned Lua script that drops repeats", rows::VIEW_SPEED, STANDARD_BOARD),
    ("`HOT.MADD`, per view", "that script", rows::MADD_SPEED, ""),
    ("memory for a counted view", "that script's keys", rows::MEMORY, STANDARD_BOARD),
    ("the same with approximate marks", "that script's keys", rows::APPROXIMATE_MEMORY, ""),
    ("`HOT.TOP 10`", "`ZREVRANGE`", rows::TOP, CALENDAR_TOP_TEN),
    ("a page filtered and capped for one viewer", "a tuned Lua script", rows::PERSONAL_SPEED, ""),
];

pub fn markdown(rows: &[Vec<String>]) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let rule = vec!["---".to_owned(); rows[0].len()];
    line(&rows[0]) + &line(&rule) + &rows[1..].iter().map(|row| line(row)).collect::<String>()
}

/// One line of a table, with a cell for each server after the first cells.
fn line(first: &[&str], servers: &[Results], cell: impl Fn(&Results) -> Result<String>) -> Result<Vec<String>> {
    first.iter().map(|text| Ok(text.to_string())).chain(servers.iter().map(cell)).collect()
}

pub fn figures(rows: &[Row], servers: &[Results]) -> Result<String> {
    let mut lines = vec![line(&["", "Must"], servers, |results| Ok(results.server.clone()))?];
    for row in rows {
        if row.must.is_some() {
            lines.push(line(&[row.label, &row.describe_must()], servers, |results| worst_case(row, results))?);
            continue;
        }
        for name in servers[0].cases(row).map(|case| &case.name) {
            let label = if name.is_empty() { row.label.into() } else { format!("{}: {name}", row.label) };
            lines.push(line(&[&label, ""], servers, |results| Ok(results.figure(row, name)?.describe(row.unit)))?);
        }
    }
    Ok(markdown(&lines))
}

fn worst_case(row: &Row, results: &Results) -> Result<String> {
    let case = results.worst(row).with_context(|| format!("{} has no figure for {}", results.server, row.label))?;
    let missed = if row.is_missed_by(&case.figure) { " **missed**" } else { "" };
    let name = if case.name.is_empty() { String::new() } else { format!("<br>{}", case.name) };
    Ok(format!("{}{missed}{name}", case.figure.describe(row.unit)))
}

pub fn headline(servers: &[Results]) -> Result<String> {
    let mut lines = vec![line(&["This", "Against"], servers, |results| Ok(results.server.clone()))?];
    for (this, against, row, case) in &HEADLINE {
        lines.push(line(&[this, against], servers, |results| {
            // A speed is shown as a cost, so that a lower figure is better in every line.
            let median = results.median(row, case)?;
            let cost = if matches!(row.must, Some(Bound::AtLeast(_))) { 1.0 / median } else { median };
            Ok(format!("{cost:.2}×"))
        })?);
    }
    Ok(markdown(&lines))
}

pub fn summary(results: &Results) -> String {
    let musts = Vec::from_iter(rows::all().filter(|row| row.must.is_some()));
    let met = musts.iter().filter(|row| results.worst(row).is_some_and(|case| !row.is_missed_by(&case.figure))).count();
    format!("- {}, on {}, meets {met} of {} musts.\n", results.server, results.machine, musts.len())
}
