//! One watcher for each view that any tab shows. It reads the view, and all tabs get its answer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::http::StatusCode;
use serde_json::Value;
use tokio::sync::watch;

use super::failure::Failure;
use crate::lock::locked;

/// A little less than the second between one tab's requests, so that a lone tab always gets a new answer.
const SHORTEST_REST: Duration = Duration::from_millis(900);
/// A slow view rests this many times as long as its read took, so it takes at most a fifth of the server's time.
const REST_FOR_EACH_READ: u32 = 4;
/// A read that was slow because the server stood still must not stop the view for long afterwards.
const LONGEST_REST: Duration = Duration::from_secs(30);
/// A browser opens only six connections to a site, so a request must not keep one for long.
const PATIENCE: Duration = Duration::from_secs(2);

struct Answer {
    outcome: Result<Arc<Value>, Failure>,
    fresh_until: Instant,
}

#[derive(Default)]
pub struct Watchers {
    /// A watcher has no answer while it reads.
    by_url: Mutex<HashMap<String, watch::Receiver<Option<Answer>>>>,
}

impl Watchers {
    /// `read` runs only if the view at `url` has no fresh answer, and is not being read already.
    pub async fn answer(
        &self,
        url: String,
        read: impl FnOnce() -> Result<Value> + Send + 'static,
    ) -> Result<Arc<Value>, Failure> {
        let mut watcher = {
            let mut by_url = locked(&self.by_url);
            by_url.retain(|_, watcher| match &*watcher.borrow() {
                Some(answer) => Instant::now() < answer.fresh_until,
                None => watcher.has_changed().is_ok(),
            });
            by_url.entry(url).or_insert_with(|| start(read)).clone()
        };
        match tokio::time::timeout(PATIENCE, watcher.wait_for(Option::is_some)).await {
            Ok(Ok(answer)) => answer.as_ref().expect("it was waited for").outcome.clone(),
            Ok(Err(_)) => Err(Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "The console has a bug. See its log.")),
            Err(_) => Err(Failure::new(StatusCode::GATEWAY_TIMEOUT, "The server has not answered yet.")),
        }
    }

    /// After a write, so that the page shows its effect at once.
    pub fn forget_answers(&self) {
        locked(&self.by_url).clear();
    }
}

fn start(read: impl FnOnce() -> Result<Value> + Send + 'static) -> watch::Receiver<Option<Answer>> {
    let (sender, receiver) = watch::channel(None);
    tokio::task::spawn_blocking(move || {
        let started = Instant::now();
        let outcome = read().map(Arc::new).map_err(Failure::from);
        let took = if outcome.is_ok() { started.elapsed() } else { Duration::ZERO };
        let fresh_until = Instant::now() + (took * REST_FOR_EACH_READ).clamp(SHORTEST_REST, LONGEST_REST);
        sender.send_replace(Some(Answer { outcome, fresh_until }));
    });
    receiver
}
