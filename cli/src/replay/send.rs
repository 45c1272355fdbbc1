//! Sends the new events in batches. Each batch names the board's stamp as the one before leaves it, so that the board
//! takes none after a batch that failed, and none while another replay is at work.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use redis::{Cmd, FromRedisValue, RedisResult, Value};

use super::log::{Log, Place};
use super::overlap::Plan;
use super::segments::BatchValues;
use crate::board::Key;
use crate::server::{Server, refusal};
use crate::text;

/// A batch holds the server for well under a millisecond.
const EVENTS_PER_BATCH: usize = 250;

#[derive(Default)]
pub struct Outcomes {
    pub counted: u64,
    pub duplicates: u64,
    pub limited: u64,
    pub blocked: u64,
}

impl Outcomes {
    fn add(&mut self, reply: RedisResult<Value>, places: &[Place], log: &Log) -> Result<()> {
        let reply = reply.map_err(refusal).with_context(|| log.name_of(places[0]))?;
        let reply = BTreeMap::<String, Value>::from_owned_redis_value(reply)?;
        let field = |name| reply.get(name).with_context(|| format!("the reply has no {name}"));
        let (Self { counted, duplicates, limited, blocked }, mut taken) = (self, 0);
        for (name, sum) in
            [("counted", counted), ("duplicates", duplicates), ("limited", limited), ("blocked", blocked)]
        {
            let count = u64::from_redis_value(field(name)?)?;
            (*sum, taken) = (*sum + count, taken + count as usize);
        }
        match Option::<String>::from_redis_value(field("error")?)?.zip(places.get(taken)) {
            Some((error, place)) => Err(anyhow!(error).context(log.name_of(*place))),
            None => Ok(()),
        }
    }
}

pub fn send(server: &mut Server, key: &Key, log: &Log, plan: &Plan, mut stamp: u64, run: u32) -> Result<Outcomes> {
    let (mut outcomes, total) = (Outcomes::default(), plan.to_send());
    let mut pipeline = server.pipeline(|places: Vec<Place>, reply| outcomes.add(reply, &places, log));
    let progress = text::progress("Sending", Some(total as u64));
    let (mut sent, mut command, mut places) = (0, Cmd::new(), Vec::new());
    let mut segments = BatchValues::new(&log.segments);
    log.for_each(|event| {
        if plan.left_out[event.place.position] {
            return Ok(());
        }
        let is_backfill = sent < plan.backfilled;
        let size = EVENTS_PER_BATCH.min(if is_backfill { plan.backfilled } else { total } - sent);
        if places.is_empty() {
            command.clear();
            command.arg("HOT.REPLAY").arg(key.bytes()).arg(stamp as i64).arg(run).arg(size);
            places.reserve(size);
        }
        let signal = &log.signals[event.place.signal];
        command.arg(event.place.time).arg(signal).arg(event.item).arg(event.actor).arg(event.value);
        segments.add(event.segments);
        stamp = stamp.wrapping_add(event.fingerprint());
        places.push(event.place);
        if places.len() == size {
            sent += size;
            progress.set_position(sent as u64);
            segments.move_to(command.arg(is_backfill.then_some("BACKFILL")));
            pipeline.push(std::mem::take(&mut places), &command)?;
        }
        Ok(())
    })?;
    pipeline.finish().map(|()| outcomes)
}
