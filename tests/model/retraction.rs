//! A board that took a bot's events and retracted them gives the lists of one that never saw the bot.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::history::definition::{Definition, Kind, Span};
use crate::history::request::{Event, Form, List, Top};
use crate::history::{Answer, DAY, History, Model, Request, Shape, Step, seeds, show};
use crate::node::{KEY, Node};
use crate::verdict::answer;

const BOT: &[u8] = b"bot";

struct Twins {
    model: Model,
    plagued: Node,
    clean: Node,
    rng: Rng,
    transcript: Vec<String>,
}

impl Twins {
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
        event.at =
            rng.bool().then(|| now - rng.i64(0..=board.definition.lateness * if event.backfill { 9 } else { 1 }));
        self.send_as_the_bot(&Request::Event(event));
    }

    /// Says how many lists differ.
    fn compare(&mut self, history: &mut History) -> usize {
        let mut lists = history.survey(&self.model);
        lists.retain(|read| matches!(read, Request::Top(_)));
        lists.into_iter().filter(|read| !self.agree_on(read)).count()
    }

    fn agree_on(&mut self, read: &Request) -> bool {
        let Request::Top(top @ Top { list: List { window: Some(window), .. }, .. }) = read else { unreachable!() };
        if !matches!(self.model.board.as_ref().unwrap().definition.windows[window].span, Span::Decay { .. }) {
            let list = List { all: true, ..top.list.clone() };
            let [plagued, clean] = self.send(&Request::Top(Top { form: Form::Details, list, ..top.clone() }));
            return plagued == clean;
        }
        let [plagued, clean] = self.send(read).map(|list| {
            let score = |score: &Answer| if let Answer::Double(score) = score { *score } else { panic!("{score:?}") };
            BTreeMap::from_iter(list.items().chunks(2).map(|row| (row[0].bytes().to_vec(), score(&row[1]))))
        });
        plagued.keys().chain(clean.keys()).all(|item| {
            let [one, other] = [&plagued, &clean].map(|list| list.get(item).copied().unwrap_or(0.001));
            (one - other).abs() <= 1e-4 + 1e-9 * other
        })
    }
}

#[test]
fn retracting_a_bot_leaves_the_lists_that_there_would_have_been() {
    let mut lists_restored = 0;
    for seed in seeds(150) {
        let (mut history, mut model) = History::new(seed, Shape::Small);
        model.auto_create = false;
        let [plagued, clean] = [(); 2].map(|()| {
            let mut node = Node::primary(model.clock);
            (node.settings.timezone, node.settings.auto_create) = (model.timezone, false);
            node
        });
        let mut twins = Twins { model, plagued, clean, rng: Rng::with_seed(seed), transcript: Vec::new() };
        for step in 1..=600 {
            match history.next(&twins.model) {
                // Everything stays within the journal's reach. The bot's queued rows could get a definition refused.
                Step::Request(Request::Define { definition, force }) => {
                    let definition = Definition { journal: Some(36_500 * DAY), drain: false, ..definition };
                    twins.send(&Request::Define { definition, force });
                    // The history would leap to the journal's end.
                    twins.model.board.iter_mut().for_each(|board| board.definition.journal = None);
                }
                // It sets a value, and so overwrites what the bot added.
                Step::Request(Request::Import { .. }) => {}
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
                lists_restored += twins.compare(&mut history);
                twins.send_as_the_bot(&Request::Retract(BOT.into(), None));
                assert!(twins.compare(&mut history) == 0, "seed {seed}:\n{}", twins.transcript.join("\n"));
            }
        }
    }
    assert!(seeds(150).count() < 150 || lists_restored > 1_000, "the bot changed only {lists_restored} lists");
}
