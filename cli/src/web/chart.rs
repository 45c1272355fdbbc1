//! Charts, as SVG. The page shows them as images, so their colours suit both a light and a dark background.

use anyhow::Result;
use plotters::prelude::*;

use crate::history;

const INK: RGBColor = RGBColor(0xe8, 0x59, 0x0c);
const GREY: RGBColor = RGBColor(0x74, 0x74, 0x78);
const SPARKLINE_SIZE: (u32, u32) = (96, 24);
const CHART_SIZE: (u32, u32) = (340, 130);

/// Each item has its own scale. Where there are more points than pixels, a point is the mean of several.
pub fn sparkline(values: &[f64]) -> Result<String> {
    let means = history::condensed(values, SPARKLINE_SIZE.0 as usize);
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SPARKLINE_SIZE).into_drawing_area();
        let last = means.len().max(2) - 1;
        let mut chart = ChartBuilder::on(&area).margin(2).build_cartesian_2d(0..last, range(&means))?;
        let line = AreaSeries::new(means.into_iter().enumerate(), 0.0, INK.mix(0.15));
        chart.draw_series(line.border_style(INK.stroke_width(2)))?;
    }
    Ok(svg)
}

/// A bar for each period. The page writes the times under it, in the reader's own format.
pub fn bars(values: &[f64]) -> Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, CHART_SIZE).into_drawing_area();
        let mut chart = (ChartBuilder::on(&area).margin_top(8).margin_bottom(8).y_label_area_size(48))
            .build_cartesian_2d(0.0..values.len() as f64, range(values))?;
        (chart.configure_mesh().disable_x_mesh().disable_x_axis().y_labels(3).max_light_lines(0))
            .y_label_formatter(&|value| short(*value))
            .label_style(("sans-serif", 18).into_font().color(&GREY))
            .bold_line_style(GREY.mix(0.3))
            .axis_style(TRANSPARENT)
            .draw()?;
        let gap = if values.len() > 60 { 0.0 } else { 0.1 };
        let bar = |(at, value): (usize, &f64)| [(at as f64 + gap, 0.0), (at as f64 + 1.0 - gap, *value)];
        let drawn = values.iter().enumerate().filter(|(_, value)| **value != 0.0);
        chart.draw_series(drawn.map(|point| Rectangle::new(bar(point), INK.filled())))?;
    }
    Ok(svg)
}

/// It always has 0 in it, and is never empty.
fn range(values: &[f64]) -> std::ops::Range<f64> {
    let (lowest, highest) = (values.iter().copied().fold(0.0, f64::min), values.iter().copied().fold(0.0, f64::max));
    if lowest == highest { 0.0..1.0 } else { lowest..highest }
}

fn short(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value.abs() >= *size).unwrap_or((1.0, ""));
    format!("{}{unit}", (value / size) as f32)
}
