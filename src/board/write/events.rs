//! What all events go through: their time, blocks, and their token.

use crate::board::Board;
use crate::board::definition::ClockKind;
use crate::board::segments::SegmentValue;
use crate::board::signals::{ActorKey, Counts, Deed, FirstAttempt, token_digest};
use crate::collections::Id;
use crate::refusal::{Code, Refusable, Refusal, invalid, quoted};

/// An action must suit the signal's kind.
#[derive(Clone, Copy)]
pub enum Action {
    /// The amount is in the signal's smallest unit.
    Count(i64),
    /// A rating in millionths, or 0 to turn a toggle on.
    Set(i64),
    Undo,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Live,
    Import,
    /// Only a count can be backfilled.
    Backfill,
}

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub signal: usize,
    pub item: &'a [u8],
    pub actor: &'a [u8],
    pub action: Action,
    pub at: Option<i64>,
    pub token: Option<&'a [u8]>,
    /// Whether the token is only for a library's resend, which dedup may make needless.
    pub is_retry: bool,
    /// The event's place in a `HOT.MADD`, from 1, or else 0.
    pub position: u16,
    pub mode: Mode,
    /// Only a count and a toggle's switch-on go to these segments.
    pub segments: &'a [SegmentValue<'a>],
}

impl<'a> Event<'a> {
    /// Makes a live event with no options.
    pub fn plain(signal: usize, item: &'a [u8], actor: &'a [u8], action: Action) -> Self {
        Self {
            signal,
            item,
            actor,
            action,
            at: None,
            token: None,
            is_retry: false,
            position: 0,
            mode: Mode::Live,
            segments: &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Counted,
    Duplicate,
    Limited,
    Blocked,
}

/// When an event happens, and the board's time once it has.
#[derive(Clone, Copy)]
pub(super) struct When {
    pub at: i64,
    pub now: i64,
}

impl Board {
    pub fn record(&mut self, event: &Event<'_>) -> Refusable<Outcome> {
        let when = self.when(event)?;
        let actor = ActorKey::new(event.actor);
        self.record_with(event, &actor, self.look_up(event, &actor, when.at), when)
    }

    #[inline(always)]
    pub(super) fn record_with(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        guess: Option<Id>,
        when: When,
    ) -> Refusable<Outcome> {
        let signal = &self.signals[event.signal];
        let may_be_blocked = event.mode != Mode::Import && !matches!(event.action, Action::Undo);
        let outcome = match event.token {
            _ if may_be_blocked && self.blocked.has(actor) => Outcome::Blocked,
            Some(token) if signal.has_tokens() || self.needs_token(event, when) => {
                self.apply_once(event, actor, guess, token, when)?
            }
            _ => self.apply(event, actor, self.items.confirm(event.item, guess), when)?,
        };
        if when.now > self.clock.write_time() {
            self.commit_at(when.now);
        }
        self.outcomes[outcome as usize] += 1;
        Ok(outcome)
    }

    #[inline(always)]
    fn apply(&mut self, event: &Event<'_>, actor: &ActorKey, known: Option<Id>, when: When) -> Refusable<Outcome> {
        let outcome = match (event.action, event.mode) {
            (Action::Count(value), Mode::Live) => self.count(event, actor, known, value, when),
            (Action::Count(value), Mode::Import) => self.import_count(event, known, value),
            (Action::Count(value), Mode::Backfill) => self.backfill(event, known, value, when),
            (Action::Set(value), _) => self.change_state(event, actor, known, Some(value), when),
            (Action::Undo, _) => self.change_state(event, actor, known, None, when),
        }?;
        if !self.people.is_empty() && event.mode != Mode::Import {
            self.note_person(event, actor, known, outcome, when);
        }
        Ok(outcome)
    }

    /// Returns whether the event's token must be kept. A `RETRY` need not be, if dedup would refuse the resent event.
    fn needs_token(&self, event: &Event<'_>, when: When) -> bool {
        let is_caught = |counts: &Counts| counts.dedup_catches_resend(event.at, when.now, &self.clock);
        !(event.is_retry && event.mode == Mode::Live && self.signals[event.signal].as_counts().is_some_and(is_caught))
    }

    #[inline(never)]
    fn apply_once(
        &mut self,
        event: &Event<'_>,
        actor: &ActorKey,
        guess: Option<Id>,
        token: &[u8],
        when: When,
    ) -> Refusable<Outcome> {
        let (signal, needs_token) = (&self.signals[event.signal], self.needs_token(event, when));
        let (deed, value) = match (event.action, event.mode) {
            (Action::Undo, _) => (Deed::Undo, 0),
            (Action::Count(value), Mode::Backfill) => (Deed::Backfill(value), value),
            (Action::Count(value) | Action::Set(value), _) => (Deed::Add, value),
        };
        let digest = token_digest(token, event.position, event.item, event.actor, deed);
        signal.prefetch_token(&digest);
        let known = self.items.confirm(event.item, guess);
        if let Some(first) = signal.first_attempt(&digest, self.clock.late_bound_at(when.now)) {
            let differs = first.value.is_some_and(|first| first != value);
            return if differs { Err(another_value(token)) } else { Ok(Outcome::Duplicate) };
        }
        let outcome = self.apply(event, actor, known, when)?;
        if needs_token {
            self.commit_at(when.now);
            let value = if self.has_former_rules() { None } else { Some(value) };
            let attempt = FirstAttempt { stamp: when.now.max(event.at.unwrap_or(0)), value };
            self.signals[event.signal].add_token(&digest, attempt, &self.clock);
        }
        Ok(outcome)
    }

    #[inline(always)]
    pub(super) fn when(&self, event: &Event<'_>) -> Refusable<When> {
        let now = self.clock.write_time();
        let Some(at) = event.at else { return Ok(When { at: now, now }) };
        let earliest = self.clock.late_bound_at(now);
        match self.definition.clock {
            _ if at < earliest && event.mode == Mode::Live => Err(self.too_late(event, at, earliest)),
            ClockKind::Wall => Ok(When { at: at.min(now), now }),
            ClockKind::Event if event.mode == Mode::Import => Ok(When { at, now }),
            ClockKind::Event => Ok(When { at, now: at.max(now) }),
        }
    }

    #[cold]
    fn too_late(&self, event: &Event<'_>, at: i64, earliest: i64) -> Refusal {
        let mut cause = format!(
            "AT {at} is before {earliest}, the earliest that a lateness of {} allows",
            self.definition.lateness
        );
        if matches!(event.action, Action::Count(_)) {
            cause += "; BACKFILL records a count at any past time, without dedup";
        }
        if self.definition.clock == ClockKind::Event {
            cause += &format!(
                "; on the event clock, now ({}) is the latest time seen, so one event dated in the future may have \
                 moved it. HOT.TICK key time FORCE sets it back",
                self.clock.stored_time()
            );
        }
        Refusal::new(Code::Late, cause)
    }
}

#[cold]
fn another_value(token: &[u8]) -> Refusal {
    invalid!(
        "the token {} has come before for this signal, item and actor, with another value; a different event needs \
         a token of its own",
        quoted(token)
    )
}
