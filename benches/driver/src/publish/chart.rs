//! The chart: CPU and memory per view for each way, a bar for each server.

use anyhow::Result;

use crate::boards::{MADD, TYPED, VIEW};
use crate::figure::rounded;
use crate::race::FLOOR;
use crate::results::Results;
use crate::rows::{CPU_BY_WAY, MEMORY_BY_WAY, Row};
use crate::stock::{LUA, ZINCRBY};

/// Each way, what it does, and the way whose memory it has.
const ROWS: [(&str, &str, Option<&str>); 6] = [
    (LUA, "dedup and ranking", Some(LUA)),
    (ZINCRBY, "ranking only", Some(ZINCRBY)),
    (TYPED, "dedup, ranking and a retry token", Some(TYPED)),
    (VIEW, "dedup and ranking", Some(VIEW)),
    (MADD, "dedup and ranking", Some(VIEW)),
    (FLOOR, "opens a key, and replicates", None),
];
const WIDTH: usize = 860;
const LABELS_END: usize = 205;
const TOP: usize = 46;
const BAR: usize = 15;
const GAP: usize = 16;
const MUTED: &str = "#59636e";

struct Panel {
    title: &'static str,
    left: usize,
    longest_bar: f64,
}

pub fn draw(servers: &[Results]) -> Result<String> {
    let pitch = BAR * servers.len().max(2) + GAP;
    let height = TOP + pitch * ROWS.len() + 26;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>Server CPU and memory per view</title>
<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>
"##
    );
    for (row, (way, does, _)) in ROWS.iter().enumerate() {
        let (y, weight) = (TOP + row * pitch + 12, if is_ours(way) { "bold" } else { "normal" });
        svg += &text(LABELS_END, y, &format!(r#"text-anchor="end" font-size="13" font-weight="{weight}""#), way);
        svg += &text(LABELS_END, y + 15, &format!(r#"text-anchor="end" font-size="11" fill="{MUTED}""#), does);
    }
    let time = Panel { title: "Server CPU per view, µs", left: LABELS_END + 12, longest_bar: 310.0 };
    svg += &time.draw(servers, &CPU_BY_WAY, ROWS.map(|row| Some(row.0)), pitch)?;
    let memory = Panel { title: "Memory per counted view, bytes", left: 600, longest_bar: 200.0 };
    svg += &memory.draw(servers, &MEMORY_BY_WAY, ROWS.map(|row| row.2), pitch)?;

    for (index, results) in servers.iter().enumerate() {
        let (x, y) = (time.left + index * 150, height - 24);
        svg += &(bar(x, y, 12.0, false, index) + &bar(x + 13, y, 12.0, true, index));
        svg += &text(x + 31, y + 11, &format!(r#"fill="{MUTED}""#), &results.server);
    }
    Ok(svg + "</svg>\n")
}

impl Panel {
    fn draw(
        &self,
        servers: &[Results],
        figures: &Row,
        ways: [Option<&str>; ROWS.len()],
        pitch: usize,
    ) -> Result<String> {
        let mut bars = Vec::new();
        for (row, way) in ways.iter().enumerate().filter_map(|(row, way)| Some((row, (*way)?))) {
            for (index, results) in servers.iter().enumerate() {
                bars.push((TOP + row * pitch + index * BAR, results.median(figures, way)?, is_ours(way), index));
            }
        }
        let greatest = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
        let mut svg = text(self.left, 28, r#"font-size="14" font-weight="bold""#, self.title);
        for (y, value, ours, server) in bars {
            let length = value / greatest * self.longest_bar;
            svg += &bar(self.left, y, length, ours, server);
            svg += &text(self.left + length as usize + 6, y + 11, r#"font-size="11""#, &rounded(value));
        }
        Ok(svg)
    }
}

fn is_ours(way: &str) -> bool {
    way.contains("HOT.")
}

fn bar(x: usize, y: usize, length: f64, ours: bool, server: usize) -> String {
    let (colour, opacity) = (if ours { "#d9480f" } else { "#57606a" }, 1.0 / (1.0 + server as f64));
    let height = BAR - 2;
    format!(
        "<rect x=\"{x}\" y=\"{y}\" width=\"{length:.1}\" height=\"{height}\" fill=\"{colour}\" opacity=\"{opacity:.2}\"/>\n"
    )
}

fn text(x: usize, y: usize, attributes: &str, content: &str) -> String {
    format!("<text x=\"{x}\" y=\"{y}\" {attributes}>{content}</text>\n")
}
