//! `redis-hot replay` of two million views, against `redis-cli --pipe` of the same commands made beforehand.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::batch::{Batch, Expect};
use crate::boards::{HOUR, KEY, long_ago, on_event_clock};
use crate::resp::words;
use crate::rig::Rig;
use crate::rows;
use crate::server::Server;
use crate::workload::{VIEW_WEIGHT, View, Workload, ranking, top_ten};

const ORDERS: [&str; 2] = ["in order of time", "in no order"];

pub fn run(rig: &mut Rig) -> Result<()> {
    let (workload, scratch) = (Workload::generate(rig.sized(2_000_000), 2), &rig.setup.scratch);
    let [commands, logs @ ..] = ["commands", ORDERS[0], ORDERS[1]].map(|name| scratch.join(name));
    write_files(&workload.views, &commands, &logs)?;
    let list = ranking(&workload.views);
    let mut verify = Batch::of(words!["HOT.TOP", KEY, 10, "WITHSCORES"], top_ten(&list, VIEW_WEIGHT));
    verify.push(words!["HOT.CARD", KEY], Expect::Int(list.len() as i64));

    let url = format!("redis://127.0.0.1:{}", rig.server.port);
    let mut pipe = Command::new("redis-cli");
    let (piped, _) = load(&mut rig.server, pipe.args(["-u", &url, "--pipe"]).stdin(File::open(&commands)?), &verify)?;
    for (log, order) in logs.iter().zip(ORDERS) {
        let mut replay = Command::new(&rig.setup.program);
        let (seconds, bytes) = load(&mut rig.server, replay.args(["--url", &url, "replay", KEY]).arg(log), &verify)?;
        rig.report.add_case(&rows::REPLAY_SPEED, format!("a log {order}"), piped / seconds);
        rig.report.add_case(&rows::REPLAY_MEMORY, format!("a log {order}"), bytes / 1e6);
    }
    Ok(logs.iter().chain([&commands]).try_for_each(fs::remove_file)?)
}

fn write_files(views: &[View], commands: &Path, logs: &[impl AsRef<Path>; 2]) -> Result<()> {
    let start = long_ago();
    let time = |index: usize| start + index as u64 * 8 * HOUR / views.len() as u64;
    let mut file = BufWriter::new(File::create(commands)?);
    for (index, View { item, actor, .. }) in views.iter().enumerate() {
        file.write_all(
            Batch::of(words!["HOT.ADD", KEY, "view", item, actor, "AT", time(index)], Expect::Success).bytes(),
        )?;
    }
    file.into_inner()?.sync_all()?;
    let mut order = Vec::from_iter(0..views.len());
    for log in logs {
        let mut file = BufWriter::new(File::create(log)?);
        writeln!(file, "time,signal,item,actor")?;
        order.iter().try_for_each(|&index| {
            writeln!(file, "{},view,{},{}", time(index), views[index].item, views[index].actor)
        })?;
        file.into_inner()?.sync_all()?;
        fastrand::Rng::with_seed(1).shuffle(&mut order);
    }
    Ok(())
}

/// Fills an empty board. Gives the seconds from the loader's start to its exit, and its peak resident bytes.
fn load(server: &mut Server, loader: &mut Command, verify: &Batch) -> Result<(f64, f64)> {
    server.flush()?;
    server.control.call(words!["HOT.DEFINE", KEY, on_event_clock(json!({}))])?;
    let (started, mut peak) = (Instant::now(), 0.0);
    let mut process = loader.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    while process.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", process.id()))?;
        let kibibytes =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak = kibibytes.map_or(peak, |kibibytes: f64| kibibytes * 1024.0);
        sleep(Duration::from_millis(20));
    }
    let (seconds, output) = (started.elapsed().as_secs_f64(), process.wait_with_output()?);
    ensure!(output.status.success(), "{loader:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    server.control.run(verify)?;
    Ok((seconds, peak))
}
