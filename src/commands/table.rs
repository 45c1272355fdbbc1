//! Every command.

use super::command::Command;
use super::{blocking, draining, events, explain, groups, internal, items, reading, setup};

pub static COMMANDS: [&Command; 29] = [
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
    &reading::SCAN,
    &items::SET,
    &items::HIDE,
    &items::SHOW,
    &items::DEL,
    &items::FORGET,
    &draining::DRAIN,
    &draining::ACK,
    &internal::SYNC,
    &internal::LOAD,
];

pub fn find(name: &[u8]) -> Option<&'static Command> {
    COMMANDS.into_iter().find(|command| name.eq_ignore_ascii_case(command.name.to_bytes()))
}
