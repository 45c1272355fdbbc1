//! A board that took a bot's events and retracted them gives the lists of one that never saw the bot.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::history::definition::{Dedup, Definition, Kind, Signal, Span};
use crate::history::request::{Event, Form, List, Top};
use crate::history::{Answer, DAY, History, Model, Request, Shape, Step, seeds, show};
use crate::node::{KEY, Node};
use crate::verdict::answer;

const BOT: &[u8] = b"bot";
const FILLER: &str = "filler";

struct Twins {
    model: Model,
    plagued: Node,
    clean: Node,
    rng: Rng,
    transcript: Vec<String>,
}

impl Twins {
    /// Hides the journal from the history, which would leap to its end.
    fn next_step(&mut self, history: &mut History) -> Step {
        let journal = self.model.board.as_mut().and_then(|board| board.definition.journal.take());
        let step = history.next(&self.model);
        self.model.board.iter_mut().for_each(|board| board.definition.journal = journal);
        step
    }

    /// Returns what each answered.
    fn send(&mut self, request: &Request) -> [Answer; 2] {
        let args = request.args(KEY, &mut self.rng);
        self.transcript.push(show(&args));
        let answers = [&mut self.plagued, &mut self.clean].map(|node| answer(node.run(&args).0));
        if !request.is_read() {
            self.model.apply(request, &answers[1]);
        }
        answers
    }

    fn define(&mut self, definition: Definition, force: bool) {
        let mut definition = Definition { journal: Some(36_500 * DAY), drain: false, shard: None, ..definition };
        // Only one of the boards has a timer.
        definition.expire_items = None;
        definition.signals.insert(FILLER, Signal::plain(Kind::Count(Dedup::None)));
        self.send(&Request::Define { definition, force });
    }

    /// A rising window counts its baseline from anyone's first event, even the bot's. So both boards get an event at
    /// the start of each baseline, and then its opposite.
    fn fill_baselines(&mut self) {
        let now = self.model.now();
        // A board that is ahead of its server would refuse those events as being in the future.
        let clock = self.model.clock.max(now);
        (self.model.clock, self.plagued.clock_ms, self.clean.clock_ms) = (clock, clock, clock);
        for window in
            self.model.board.iter().flat_map(|board| board.definition.windows.values().cloned()).collect::<Vec<_>>()
        {
            let Span::Rising { length, baseline, step } = window.span else { continue };
            let at = Some(now / step * step + step - length - baseline);
            for value in [Some(1.0), Some(-1.0)] {
                let event =
                    Event { signal: FILLER, item: FILLER.into(), value, at, backfill: true, ..Event::default() };
                self.send(&Request::Event(event));
            }
        }
    }

    fn send_as_the_bot(&mut self, request: &Request) -> Answer {
        request.send(KEY, &mut self.rng, |args| {
            self.transcript.push(show(args));
            answer(self.plagued.run(args).0)
        })
    }

    /// On time, late or backfilled, and never ahead: that would move an event clock.
    fn plague(&mut self) {
        let (Some(board), now, rng) = (&self.model.board, self.model.now(), &mut self.rng) else { return };
        let (&signal, rules) = rng.choice(&board.definition.signals).unwrap();
        let item = rng.choice(board.items.keys()).cloned().unwrap_or("unseen".into());
        let mut event = Event { signal, item, actor: BOT.into(), ..Event::default() };
        match rules.kind {
            Kind::Count(_) => (event.value, event.backfill) = (Some(rng.u8(1..40).into()), rng.u8(..4) == 0),
            Kind::Toggle { .. } => event.undo = rng.u8(..3) == 0,
            Kind::Rating { max, .. } => event.value = Some(max),
        }
        let names = board.definition.segments.iter();
        event.segments = names.map(|name| (*name, rng.choice(["KR", "US", ""]).unwrap().into())).collect();
        event.at =
            rng.bool().then(|| now - rng.i64(0..=board.definition.lateness * if event.backfill { 9 } else { 1 }));
        self.send_as_the_bot(&Request::Event(event));
    }

    /// Describes each list that differs.
    fn compare(&mut self, history: &mut History) -> Vec<String> {
        self.fill_baselines();
        let mut lists = history.survey(&self.model);
        lists.retain(|read| matches!(read, Request::Top(_)));
        lists.iter().filter_map(|read| self.difference_in(read)).collect()
    }

    fn difference_in(&mut self, read: &Request) -> Option<String> {
        let Request::Top(top @ Top { list: List { window: Some(window), .. }, .. }) = read else { unreachable!() };
        if !matches!(self.model.board.as_ref().unwrap().definition.windows[window].span, Span::Decay { .. }) {
            let list = List { all: true, ..top.list.clone() };
            let [plagued, clean] = self.send(&Request::Top(Top { form: Form::Details, list, ..top.clone() }));
            return (plagued != clean).then(|| format!("{window}: {plagued:?}\nis not {clean:?}"));
        }
        let [plagued, clean] = self.send(read).map(|list| {
            let score = |score: &Answer| if let Answer::Double(score) = score { *score } else { panic!("{score:?}") };
            BTreeMap::from_iter(list.items().chunks(2).map(|row| (row[0].bytes().to_vec(), score(&row[1]))))
        });
        plagued.keys().chain(clean.keys()).find_map(|item| {
            let [one, other] = [&plagued, &clean].map(|list| list.get(item).copied().unwrap_or(0.001));
            let is_close = (one - other).abs() <= 1e-4 + 1e-9 * other;
            (!is_close).then(|| format!("{window}: {} has {one}, not {other}", item.escape_ascii()))
        })
    }
}

#[test]
fn retracting_a_bot_leaves_the_lists_that_there_would_have_been() {
    let mut lists_restored = 0;
    for seed in seeds(0..150) {
        let (mut history, mut model) = History::new(seed, Shape::Small);
        model.auto_create = false;
        let [plagued, clean] = [(); 2].map(|()| {
            let mut node = Node::primary(model.clock);
            (node.settings.timezone, node.settings.auto_create) = (model.timezone, false);
            node
        });
        let rng = Rng::with_seed(seed);
        let mut twins = Twins { model, plagued, clean, rng, transcript: Vec::new() };
        for step in 1..=600 {
            match twins.next_step(&mut history) {
                // Everything stays within the journal's reach. The bot's queued rows could get a definition refused.
                // Its items could get a shard refused too.
                Step::Request(Request::Define { definition, force }) => twins.define(definition, force),
                Step::Request(Request::DefineIfLost(definition)) => twins.define(definition, false),
                Step::Request(request) => _ = twins.send(&request),
                Step::Clock(time) => {
                    twins.model.anchor().iter().for_each(|anchor| _ = twins.send(anchor));
                    (twins.model.clock, twins.plagued.clock_ms, twins.clean.clock_ms) = (time, time, time);
                }
                Step::DeleteKey => {}
            }
            twins.plague();
            twins.plagued.cron(twins.rng.usize(..20));
            if twins.rng.u8(..50) == 0 {
                twins.model.anchor().iter().for_each(|anchor| _ = twins.send(anchor));
                twins.plagued.reload();
            }
            if step % 100 == 0 {
                lists_restored += twins.compare(&mut history).len();
                twins.send_as_the_bot(&Request::Retract(BOT.into(), None));
                let left = twins.compare(&mut history);
                assert!(left.is_empty(), "seed {seed}:\n{}\n=> {}", twins.transcript.join("\n"), left.join("\n"));
            }
        }
    }
    assert!(lists_restored > 1_000, "the bot changed only {lists_restored} lists");
}
