//! Shards, memory and bandwidth for a day's traffic, worked from the measurements.

use anyhow::Result;

use super::tables::markdown;
use crate::boards::MADD;
use crate::figure::rounded;
use crate::results::Results;
use crate::rows;

const PEAK_OVER_MEAN: f64 = 3.0;
const CORE_SHARE: f64 = 0.5;
const SHARD_BYTES: f64 = 10e9;

pub fn table(results: &Results) -> Result<String> {
    let single_micros = results.median(&rows::UNPIPELINED_CPU, "")?;
    let batched_micros = results.median(&rows::CPU_BY_WAY, MADD)?;
    let stored = results.median(&rows::STEADY_MEMORY, "")?;
    let busy_bytes = results.median(&rows::BUSY_REPLICATION, "")?;
    let sparse_bytes = results.median(&rows::QUIET_REPLICATION, "")?;

    let headings = [
        "Views a day",
        "Peak views a second",
        "Memory",
        "Shards, a view a call",
        "Shards, HOT.MADD of 100",
        "Peak replication, all shards",
    ];
    let mut rows = vec![headings.map(String::from).to_vec()];
    for (name, views) in [("1 million", 1e6), ("100 million", 1e8), ("10 billion", 1e10)] {
        let peak = views / 86_400.0 * PEAK_OVER_MEAN;
        let memory = views * stored;
        let shards = |micros: f64| (peak * micros / 1e6 / CORE_SHARE).max(memory / SHARD_BYTES).ceil();
        // A shard sends its time at most once a millisecond.
        let with_time = peak.min(1000.0 * shards(single_micros));
        let bandwidth = with_time * sparse_bytes + (peak - with_time) * busy_bytes;
        rows.push(vec![
            name.into(),
            format!("{peak:.0}"),
            bytes(memory),
            shards(single_micros).to_string(),
            shards(batched_micros).to_string(),
            bytes(bandwidth) + "/s",
        ]);
    }
    Ok(format!(
        "{}\nThe inputs, from {}: {} µs a view sent singly and {} µs in batches; {} bytes held per daily view; {} bytes \
         replicated per view, or {} when it is alone in its millisecond.\nThe assumptions: a peak of {PEAK_OVER_MEAN} \
         times the day's mean rate; a shard takes at most {}% of a core and {}.\n",
        markdown(&rows),
        results.server,
        rounded(single_micros),
        rounded(batched_micros),
        rounded(stored),
        rounded(busy_bytes),
        rounded(sparse_bytes),
        CORE_SHARE * 100.0,
        bytes(SHARD_BYTES),
    ))
}

fn bytes(count: f64) -> String {
    let (scale, unit) = [(1e9, "GB"), (1e6, "MB")].into_iter().find(|unit| count >= unit.0).unwrap_or((1e3, "kB"));
    let decimals = usize::from(count / scale < 10.0);
    format!("{:.decimals$} {unit}", count / scale)
}
