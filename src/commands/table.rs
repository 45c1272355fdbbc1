//! This file lists every command.

use super::command::Command;
use super::{
    activity, blocking, draining, events, explain, export, groups, internal, items, people, reading, rebuild, replay,
    setup, totals,
};

pub static COMMANDS: [&Command; 44] = [
    &setup::DEFINE,
    &setup::INFO,
    &setup::TICK,
    &setup::CLEAR,
    &events::VIEW,
    &events::LIKE,
    &events::UNLIKE,
    &events::RATE,
    &events::ADD,
    &events::UNDO,
    &events::MADD,
    &reading::TOP,
    &blocking::BTOP,
    &reading::GET,
    &reading::MGET,
    &reading::CARD,
    &groups::GROUPS,
    &explain::EXPLAIN,
    &reading::HISTORY,
    &totals::TOTALS,
    &reading::SCAN,
    &items::SET,
    &items::HIDE,
    &items::SHOW,
    &items::DEL,
    &activity::ITEMS,
    &activity::ACTORS,
    &people::RETRACT,
    &people::BLOCK,
    &people::UNBLOCK,
    &people::MERGE,
    &people::FORGET,
    &draining::DRAIN,
    &draining::ACK,
    &export::EXPORT,
    &export::IMPORT,
    &export::ADD_PERSON,
    &replay::REPLAY,
    &replay::RECEIPTS,
    &replay::ADD_RECEIPT,
    &internal::SYNC,
    &internal::DUMP,
    &internal::LOAD,
    &rebuild::REBUILD,
];

pub fn find(name: &[u8]) -> Option<&'static Command> {
    COMMANDS.into_iter().find(|command| name.eq_ignore_ascii_case(command.name.to_bytes()))
}
