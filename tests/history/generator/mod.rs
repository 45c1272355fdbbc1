//! Seeded random histories. Each step is chosen with the model in view, so that most requests make
//! sense for the board and times fall on and around its boundaries.

mod actors;
mod data;
mod definitions;
mod dice;
mod expressions;
mod ids;
mod lists;
mod malformed;
mod numbers;
mod reads;
mod replays;
mod segments;
mod times;
mod writes;

use std::collections::VecDeque;

pub use definitions::random_definition;
use dice::Dice;
pub use expressions::Vocabulary;
use fastrand::Rng;
use ids::Ids;

use super::Model;
use super::calendar::Calendar;
use super::definition::Definition;
use super::request::{Event, Groups, List, Request, Top};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A dozen items and actors, so that events keep meeting each other.
    Small,
    /// Dozens that nearly all have fields, and often change or leave, so that caps and groups are kept busy.
    Shop,
    /// Hundreds, so that a list goes on past the head that is kept of it.
    Medium,
    /// Thousands, in batches.
    Large,
    /// Thousands of items and three actors, who have most of them.
    Bots,
    /// Small, with runs of the greatest `VALUE` that take sums to their limit.
    Overflowing,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most steps are requests")]
pub enum Step {
    Request(Request),
    /// The server's clock shows this from now on. Before it goes back, send `Model::anchor`.
    Clock(i64),
    DeleteKey,
}

pub struct History {
    rng: Rng,
    shape: Shape,
    ids: Ids,
    planned: VecDeque<Step>,
    /// For retries.
    sent: Vec<Event>,
    /// The lists that `BTOP` keeps coming back to.
    watched: Vec<Top>,
    favourites: Vec<List>,
    groups: Option<Groups>,
    totals: Option<List>,
    has_idled_for_years: bool,
}

impl History {
    /// The history, and the empty server that it starts on.
    pub fn new(seed: u64, shape: Shape) -> (Self, Model) {
        let mut rng = Rng::with_seed(seed);
        let model = Model::new(times::start(&mut rng), rng.pick(definitions::ZONES), !rng.one_in(5));
        let mut history = Self {
            ids: Ids::new(&mut rng, shape),
            rng,
            shape,
            planned: VecDeque::new(),
            sent: Vec::new(),
            watched: Vec::new(),
            favourites: Vec::new(),
            groups: None,
            totals: None,
            has_idled_for_years: false,
        };
        if shape != Shape::Small || !history.rng.one_in(6) {
            let definition = history.fresh_definition();
            history.plan(Request::Define { definition, force: false });
        }
        (history, model)
    }

    pub fn next(&mut self, model: &Model) -> Step {
        while self.planned.is_empty() {
            self.plan_more(model);
        }
        self.planned.pop_front().unwrap()
    }

    fn plan(&mut self, request: Request) {
        self.planned.push_back(Step::Request(request));
    }

    fn plan_more(&mut self, model: &Model) {
        let usual;
        let (definition, calendar) = match &model.board {
            Some(board) => (&board.definition, &board.calendar),
            None => {
                usual = (Definition::default(), Calendar::new(model.timezone, &Definition::default()));
                (&usual.0, &usual.1)
            }
        };
        let scene = Scene { model, definition, calendar, now: model.now() };
        let small = self.shape == Shape::Small;
        let request = match self.rng.u32(..1126) {
            0..40 if model.board.is_none() => self.redefinition(&scene),
            0..300 if self.shape == Shape::Large => return self.plan_bulk(&scene, 1200),
            0..50 if self.shape == Shape::Bots => self.sweep(&scene),
            50..60 if self.shape == Shape::Bots => Request::Del(self.ids.items(&mut self.rng, 900)),
            450..700 if self.shape == Shape::Bots => self.read_activity(model),
            0..120 if self.shape == Shape::Medium => self.madd(&scene, 150),
            120..135 if self.shape == Shape::Medium => return self.plan_bulk(&scene, 150),
            135..160 if self.shape == Shape::Medium => self.btop(model),
            0..40 if self.shape == Shape::Shop => self.madd(&scene, 60),
            40..50 if self.shape == Shape::Shop => return self.plan_bulk(&scene, 40),
            50..200 | 940..965 if self.shape == Shape::Shop => Request::Set(self.restock(&scene)),
            200..350 | 720..790 if self.shape == Shape::Shop => self.read(model),
            0..15 if self.shape == Shape::Overflowing => return self.plan_overflow(&scene),
            0..420 => Request::Event(self.event(&scene)),
            420..450 => self.madd(&scene, 6),
            450..700 => self.read(model),
            700..790 => return self.plan_time(&scene),
            790..840 => Request::Set(self.set(&scene)),
            840..848 => Request::Hide(self.ids.items(&mut self.rng, 2)),
            848..862 => Request::Show(self.ids.items(&mut self.rng, 5)),
            862..870 => Request::Del(self.ids.items(&mut self.rng, 2)),
            870..880 | 1000..1034 => self.deal_with_an_actor(&scene),
            880..886 | 1034..1040 => self.clear(&scene),
            886..930 if definition.drain || self.rng.one_in(10) => self.drain_or_ack(&scene),
            930..965 => self.redefinition(&scene),
            965..980 => self.tick(&scene),
            980..995 => malformed::request(&mut self.rng),
            1040..1052 | 1098..1102 => self.import(&scene),
            1052..1060 if self.shape != Shape::Large => {
                Request::Export { count: self.rng.maybe(2, |rng| rng.pick(&[1, 100])), steps: self.rng.bool() }
            }
            1060..1064 if small => match self.redefinition(&scene) {
                Request::Define { definition, .. } => Request::DryRun(definition),
                other => other,
            },
            1064..1094 => self.replay_or_receipts(&scene),
            1102..1112 if !definition.people.is_empty() || self.rng.one_in(10) => self.add_person(&scene),
            1112..1120 if definition.expire_items.is_some() => self.end_an_item(&scene),
            1120..1126 => return self.plan_repeats(&scene),
            1094..1098 => return self.plan_segment_anew(&scene),
            996..1000 => return self.plan_delayed_update(&scene),
            995 if small => return self.planned.push_back(Step::DeleteKey),
            _ => return,
        };
        self.plan(request);
    }
}

/// The board as it stands, or as a write would create it.
struct Scene<'a> {
    model: &'a Model,
    definition: &'a Definition,
    calendar: &'a Calendar,
    now: i64,
}
