//! The `redis` crate. Run: `REDIS_URL=redis://127.0.0.1:6379 cargo run --example client`

use std::collections::HashMap;
use std::error::Error;
use std::time::{SystemTime, UNIX_EPOCH};

use redis::cmd;
use serde::Deserialize;

const DEFINITION: &str = r#"{"windows": {"24h": {"kind": "sliding", "length": "24h", "step": "1h"}}}"#;

#[derive(Deserialize)]
struct Row {
    rank: u64,
    item: String,
    score: f64,
    mine: HashMap<String, Option<f64>>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut connection = redis::Client::open(std::env::var("REDIS_URL")?)?.get_connection()?;
    cmd("HOT.DEFINE").arg(&["products", DEFINITION]).exec(&mut connection)?;

    redis::pipe()
        .cmd("HOT.VIEW")
        .arg(&["products", "kettle", "user:1"])
        .cmd("HOT.VIEW")
        .arg(&["products", "teapot", "user:2"])
        .exec(&mut connection)?;
    // The ID makes a retry harmless, even one that arrives after an unlike.
    let counted: u8 =
        cmd("HOT.LIKE").arg(&["products", "kettle", "user:1", "ID", "request-7"]).query(&mut connection)?;
    println!("like counted: {counted}");

    let json: String = cmd("HOT.TOP").arg(("products", 5, "FOR", "user:1", "JSON")).query(&mut connection)?;
    for row in serde_json::from_str::<Vec<Row>>(&json)? {
        let liked = u8::from(row.mine["like"] == Some(1.0));
        println!("{}. {} score={} liked={liked}", row.rank, row.item, row.score);
    }

    let yesterday = (SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() - 86_400) * 1000;
    let late = cmd("HOT.VIEW").arg(("products", "kettle", "user:3", "AT", yesterday)).exec(&mut connection);
    match late {
        Err(error) if error.code() == Some("LATE") => println!("late view dropped"),
        other => other?,
    }

    // Without OUTCOMES, a refused event (here, one with no item) would cost the whole reply.
    let events = [("teapot", "user:3"), ("teapot", "user:3"), ("", "user:3")];
    let outcomes: Vec<String> =
        cmd("HOT.MADD").arg(("products", "view", events.len(), &events, "OUTCOMES")).query(&mut connection)?;
    let codes: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.split(' ').next()).collect();
    println!("batch: {}", codes.join(" "));
    Ok(())
}
