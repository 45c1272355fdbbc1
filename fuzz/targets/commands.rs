//! The input is a script. A line is a command without its key, such as `HOT.VIEW a u`, or else a
//! time, which sets the clock and runs the timer.

#![no_main]

use redis_hot_fuzz::node::{KEY, Pair};
use redis_hot_fuzz::probes;

/// From 1973 to 2286.
const CLOCKS: std::ops::Range<i64> = 100_000_000_000..10_000_000_000_000;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let mut pair = Pair::new(probes::CLOCK_MS);
    for line in script.split(|&byte| byte == b'\n') {
        if let Some(time) =
            str::from_utf8(line).ok().and_then(|line| line.parse().ok()).filter(|it| CLOCKS.contains(it))
        {
            pair.primary.clock_ms = time;
            pair.primary_cron(time as usize % 50);
        } else {
            let mut args: Vec<_> = line.split(|&byte| byte == b' ').collect();
            args.insert(1, KEY);
            probes::command(&mut pair, &args);
        }
    }
    pair.replica.reload();
});
