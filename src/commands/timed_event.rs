//! This file packs an event and the time that it moved its board to, as one short command for replicas and the AOF.
//!
//! On a quiet board every event moves the time. Sent apart, the two would take a transaction and twice the bytes.

use std::ffi::CStr;

use super::call::Call;
use super::command::Command;
use super::effects::{OwnForm, PackedEvent};
use super::events::{ADD, LIKE, RATE, UNDO, UNLIKE, VIEW};
use super::plain_form::PlainForm;
use crate::board::ActorKey;
use crate::board::definition::LATEST_MS;
use crate::refusal::{Refusable, invalid};

const TIME_BYTES: usize = 6;

static EVENTS: [(&CStr, &Command); 6] =
    [(c"VIEW", &VIEW), (c"LIKE", &LIKE), (c"UNLIKE", &UNLIKE), (c"RATE", &RATE), (c"ADD", &ADD), (c"UNDO", &UNDO)];

pub fn find(subject: &[u8]) -> Option<&'static Command> {
    EVENTS.iter().find(|(name, _)| name.to_bytes() == subject).map(|(_, command)| *command)
}

/// Returns false, and sets nothing, unless the command is an event with short arguments.
#[inline(never)]
pub fn join(command: &Command, args: &[&[u8]], time: i64, own_form: &mut OwnForm) -> bool {
    let Some((name, _)) = EVENTS.iter().find(|(_, event)| event.name == command.name) else { return false };
    let mut packed = PackedEvent::from_slice(&time.to_le_bytes()[..TIME_BYTES]);
    for arg in args[2..].iter().map(|arg| ActorKey::new(arg)) {
        let Ok(len) = u8::try_from(arg.len()) else { return false };
        packed.push(len);
        packed.extend_from_slice(&arg);
    }
    *own_form = OwnForm::TimedEvent { name, packed };
    true
}

pub fn obey(call: &mut Call<'_>, command: &Command, packed: &[u8]) -> Refusable<()> {
    let malformed = || invalid!("the event is malformed");
    let (time, mut rest) = packed.split_at_checked(TIME_BYTES).ok_or_else(malformed)?;
    let (time, mut unpacked) = (time.iter().rfold(0, |time, byte| time << 8 | i64::from(*byte)), Vec::new());
    while let Some(len) = rest.split_off_first() {
        unpacked.push(ActorKey::id_of(rest.split_off(..usize::from(*len)).ok_or_else(malformed)?));
    }
    let args = Vec::from_iter(call.args[..2].iter().copied().chain(unpacked.iter().map(|arg| &arg[..])));
    if time > LATEST_MS || !command.takes(args.len()) {
        return Err(malformed());
    }
    call.slot.existing_board(call.key(), call.context)?.commit_at(time);
    (call.has_written, call.effects.event) = (true, Some(command.name));
    let Call { slot, context, reply, effects, .. } = call;
    (command.run)(&mut Call {
        args: &args,
        slot,
        context,
        reply: *reply,
        effects,
        plain: PlainForm::default(),
        has_written: false,
    })
}
