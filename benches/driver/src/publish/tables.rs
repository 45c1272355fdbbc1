//! Figures as Markdown, a column for each server.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::rows::Row;
use crate::figure::Figure;
use crate::results::Results;

pub fn markdown(rows: &[Vec<String>]) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let rule = vec!["---".to_owned(); rows[0].len()];
    line(&rows[0]) + &line(&rule) + &rows[1..].iter().map(|row| line(row)).collect::<String>()
}

pub fn figures(rows: &[Row], servers: &[Results]) -> Result<String> {
    let names = servers.iter().map(|results| results.server.clone());
    let mut lines = vec![[String::new()].into_iter().chain(names).chain(["Must".into()]).collect::<Vec<_>>()];
    for (table, label, shown) in rows {
        let figures: Option<Vec<&Figure>> = servers.iter().map(|results| results.find(table, label)).collect();
        let figures = figures.with_context(|| format!("the results lack {table}, {label}; run every section"))?;
        let must = figures[0].target.must.map(|must| figures[0].describe(must)).unwrap_or_default();
        lines.push([shown.to_string()].into_iter().chain(figures.into_iter().map(cell)).chain([must]).collect());
    }
    if lines[1..].iter().all(|line| line[servers.len() + 1].is_empty()) {
        lines.iter_mut().for_each(|line| line.truncate(servers.len() + 1));
    }
    Ok(markdown(&lines))
}

fn cell(figure: &Figure) -> String {
    figure.value() + if figure.misses_must() { " **missed**" } else { "" }
}

/// It counts every figure, on the page or not.
pub fn summary(results: &Results) -> String {
    let musts = results.figures.iter().filter(|figure| figure.target.must.is_some()).count();
    let missed: Vec<&Figure> = results.figures.iter().filter(|figure| figure.misses_must()).collect();
    let tables: BTreeSet<String> = missed.iter().map(|figure| format!("`{}`", figure.table)).collect();
    let (server, machine, met) = (&results.server, &results.machine, musts - missed.len());
    let misses = match Vec::from_iter(tables).join(", ") {
        names if names.is_empty() => names,
        names => format!(" The misses are in {names}."),
    };
    format!("- {server}, on {machine}, meets {met} of {musts} musts.{misses}\n")
}
