//! `redis-hot backup` and `restore`: a board's own snapshot, in a file.
//!
//! The file is `MAGIC`, each chunk of the snapshot after its length in 4 bytes, and the XXH3-64 of all that.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use crc::{CRC_16_XMODEM, Crc};
use indicatif::HumanBytes;
use jiff::Timestamp;
use redis::cmd;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::board::Key;
use crate::server::{Server, refusal};
use crate::stop::Stop;
use crate::text;

const MAGIC: &[u8] = b"redis-hot backup 1\n";
/// A restore that is killed leaves its half-loaded key only for so long.
const SECONDS_TO_LOAD: u64 = 3_600;

#[derive(Args)]
pub struct BackupOptions {
    #[command(flatten)]
    key: Key,
    /// The file to write. One that exists is replaced only by a whole backup
    file: PathBuf,
}

#[derive(Args)]
pub struct RestoreOptions {
    #[command(flatten)]
    key: Key,
    /// A file that backup wrote
    file: PathBuf,
    /// Replace what the key holds
    #[arg(long)]
    replace: bool,
}

pub fn backup(server: &mut Server, BackupOptions { key, file }: &BackupOptions, out: &mut impl Write) -> Result<()> {
    // A cluster's replica would otherwise send this to its primary. Any other server refuses it, and needs none.
    _ = server.attempt(&cmd("READONLY"))?;
    let shards = key.shards(server)?;
    ensure!(
        shards[0].bytes() == key.bytes(),
        "{} is a split board; back up each of its {} keys, from {}",
        key.quoted(),
        shards.len(),
        shards[0].quoted()
    );
    let directory = file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    // Renaming would put a plain file in the place of a device or a pipe.
    ensure!(!file.exists() || file.is_file(), "{} is not a plain file", text::path(file));
    let mut draft = NamedTempFile::new_in(directory).with_context(|| text::path(file))?;
    let mut bytes = MAGIC.to_vec();
    for chunk in server.call::<Vec<Vec<u8>>>(&key.command("HOT.DUMP"))? {
        bytes.extend((chunk.len() as u32).to_le_bytes());
        bytes.extend(chunk);
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    let written = draft.write_all(&bytes).and_then(|()| draft.as_file().sync_all());
    written.and_then(|()| Ok(draft.persist(file)?)).with_context(|| text::path(file))?;
    let (source, size) = (text::shown(server.name()), HumanBytes(bytes.len() as u64));
    Ok(writeln!(out, "Wrote {} to {} ({size}, from {source}).", key.quoted(), text::path(file))?)
}

pub fn restore(server: &mut Server, options: &RestoreOptions, out: &mut impl Write) -> Result<()> {
    let RestoreOptions { key, file, replace } = options;
    let bytes = fs::read(file).with_context(|| text::path(file))?;
    let chunks = chunks_of(&bytes).with_context(|| text::path(file))?;
    let exists = || format!("the key {} exists; --replace would replace it", key.quoted());
    ensure!(*replace || !server.call::<bool>(&key.command("EXISTS"))?, exists());

    // The board is loaded beside its key, so that the key holds either what it held or the whole board.
    let (draft, stop) = (draft_key(key)?, Stop::on_signals()?);
    let (expire, unlink) = (cmd("EXPIRE").arg(&draft).arg(SECONDS_TO_LOAD).clone(), cmd("UNLINK").arg(&draft).clone());
    // A user who may not clean up is refused while there is nothing to clean up.
    server.call::<()>(&expire).and_then(|()| server.call::<()>(&unlink))?;
    let mut load = || {
        server.call::<()>(cmd("HOT.LOAD").arg(&draft).arg(chunks[0]))?;
        server.call::<()>(&expire)?;
        let mut pipeline = server.pipeline(|(), reply| reply.map(drop).map_err(refusal));
        for chunk in &chunks[1..] {
            ensure!(!stop.is_asked(), "stopped; the key is as it was");
            pipeline.push((), cmd("HOT.LOAD").arg(&draft).arg(chunk))?;
        }
        pipeline.finish()?;
        // This fails if the server still waits for a chunk.
        server.call::<()>(cmd("HOT.INFO").arg(&draft))?;
        server.call::<()>(cmd("PERSIST").arg(&draft))?;
        let is_renamed = server.call(cmd(if *replace { "RENAME" } else { "RENAMENX" }).arg(&draft).arg(key.bytes()))?;
        if is_renamed { Ok(()) } else { bail!(exists()) }
    };
    load().inspect_err(|_| _ = server.attempt(&unlink))?;
    Ok(writeln!(out, "Restored {}, with {}.", key.quoted(), text::counted(key.board(server)?.items, "item"))?)
}

fn chunks_of(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    ensure!(bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes), "it is not a file that redis-hot backup wrote");
    let chunks = || {
        let (summed, checksum) = bytes.split_last_chunk()?;
        let (mut rest, mut chunks) = (summed.strip_prefix(MAGIC)?, Vec::new());
        while let Some((length, after)) = rest.split_first_chunk() {
            let chunk;
            (chunk, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            chunks.push(chunk);
        }
        (xxh3_64(summed).to_le_bytes() == *checksum && !chunks.is_empty()).then_some(chunks)
    };
    chunks().context("it is cut short or damaged")
}

/// A new key that can be renamed to `key`. It begins with `key`, so that a user's key patterns allow it.
fn draft_key(key: &Key) -> Result<Vec<u8>> {
    let unique = format!(":restoring:{}:{}:", Timestamp::now().as_millisecond(), process::id());
    let mut drafts =
        (0..).map(|attempt: u32| [key.bytes(), unique.as_bytes(), attempt.to_string().as_bytes()].concat());
    // In a cluster the two must share a slot. With a hash tag in the key any name does, and otherwise one in 16,384.
    let crc = Crc::<u16>::new(&CRC_16_XMODEM);
    let slot_of = |name: &[u8]| crc.checksum(name) % 16_384;
    drafts.find(|draft| slot_of(draft) == slot_of(key.bytes())).context("no name has the key's slot")
}
