//! An item's scores over time, for the sparklines of the terminal and of the console.

use anyhow::Result;
use redis::{FromRedisValue, RedisResult, Value};

use crate::server::refusal;

/// Reads the reply to `HOT.HISTORY`.
pub fn scores(reply: RedisResult<Value>) -> Result<Vec<f64>> {
    let points = Vec::<Value>::from_owned_redis_value(reply.map_err(refusal)?)?;
    points.iter().map(|point| Ok(<(i64, f64)>::from_redis_value(point)?.1)).collect()
}

/// Where there are more scores than `most_points`, each point is the mean of several.
pub fn condensed(scores: &[f64], most_points: usize) -> Vec<f64> {
    let groups = scores.rchunks(scores.len().div_ceil(most_points).max(1)).rev();
    groups.map(|group| group.iter().sum::<f64>() / group.len() as f64).collect()
}
