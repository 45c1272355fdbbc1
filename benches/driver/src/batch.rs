//! Commands together with the replies that they must get, so that a fast wrong answer is never timed.

use std::fmt::Display;

use anyhow::{Result, bail};

use crate::resp::{Encoder, Reply};

#[derive(Clone, Debug)]
pub enum Expect {
    /// Anything but an error.
    Success,
    Int(i64),
    Length(usize),
    Exactly(Reply),
    /// Items in this order, each followed by its score.
    Scored(Vec<(String, f64)>),
    /// An array, element by element.
    Each(Vec<Expect>),
    /// Details with this rank and score.
    Ranked(usize, f64),
    /// JSON with the details of these items, in this order.
    JsonOf(Vec<String>),
}

impl Expect {
    pub fn counted(counts: bool) -> Self {
        Expect::Int(counts.into())
    }

    pub fn items(items: impl IntoIterator<Item = impl Display>) -> Self {
        Expect::Exactly(Reply::Array(items.into_iter().map(|item| Reply::Text(item.to_string())).collect()))
    }

    /// One group in the reply to `HOT.GROUPS`.
    pub fn group(value: &str, score: f64, items: usize, top: impl IntoIterator<Item = impl Display>) -> Self {
        let text = |text: &dyn ToString| Expect::Exactly(Reply::Text(text.to_string()));
        let fields = [
            ("group", text(&value)),
            ("score", text(&score)),
            ("items", Expect::Int(items as i64)),
            ("top", Expect::items(top)),
        ];
        Expect::Each(fields.into_iter().flat_map(|(name, value)| [text(&name), value]).collect())
    }

    fn accepts(&self, reply: &Reply) -> bool {
        match (self, reply) {
            (_, Reply::Error(_)) => false,
            (Expect::Success, _) => true,
            (Expect::Int(wanted), Reply::Int(got)) => wanted == got,
            (Expect::Length(wanted), Reply::Array(got)) => *wanted == got.len(),
            (Expect::Exactly(wanted), got) => wanted == got,
            (Expect::Scored(wanted), Reply::Array(got)) => {
                got.len() == 2 * wanted.len() && wanted.iter().zip(got.chunks(2)).all(is_scored)
            }
            (Expect::Each(wanted), Reply::Array(got)) => {
                got.len() == wanted.len() && wanted.iter().zip(got).all(|(wanted, got)| wanted.accepts(got))
            }
            (Expect::Ranked(rank, score), got) => {
                got.field("rank").is_ok_and(|got| *got == Reply::Int(*rank as i64))
                    && got.field("score").is_ok_and(|got| is_score(*score, got))
            }
            (Expect::JsonOf(wanted), Reply::Text(json)) => {
                json.split(r#"{"item":""#).skip(1).filter_map(|details| details.split('"').next()).eq(wanted)
            }
            _ => false,
        }
    }
}

fn is_scored(((item, score), pair): (&(String, f64), &[Reply])) -> bool {
    matches!(pair, [Reply::Text(got_item), got_score] if got_item == item && is_score(*score, got_score))
}

pub fn is_score(score: f64, reply: &Reply) -> bool {
    matches!(reply, Reply::Text(text) if text.parse().is_ok_and(|got: f64| (got - score).abs() < 1e-6))
}

#[derive(Default)]
pub struct Batch {
    commands: Encoder,
    /// Where each command starts, and what it must reply.
    expected: Vec<(usize, Expect)>,
}

impl Batch {
    pub fn of(words: &[&dyn Display], expect: Expect) -> Self {
        let mut batch = Batch::default();
        batch.push(words, expect);
        batch
    }

    pub fn push(&mut self, words: &[&dyn Display], expect: Expect) {
        self.expected.push((self.commands.bytes.len(), expect));
        self.commands.push(words);
    }

    /// A command that ends in a list.
    pub fn push_with<T: Display>(&mut self, head: &[&dyn Display], tail: &[T], expect: Expect) {
        let tail = tail.iter().map(|word| word as &dyn Display);
        self.push(&head.iter().copied().chain(tail).collect::<Vec<_>>(), expect);
    }

    pub fn len(&self) -> usize {
        self.expected.len()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.commands.bytes
    }

    pub fn command(&self, index: usize) -> &[u8] {
        let end = self.expected.get(index + 1).map_or(self.bytes().len(), |next| next.0);
        &self.bytes()[self.expected[index].0..end]
    }

    pub fn check(&self, index: usize, reply: &Reply) -> Result<()> {
        let expect = &self.expected[index].1;
        if expect.accepts(reply) {
            return Ok(());
        }
        let command = String::from_utf8_lossy(self.command(index));
        let command = command.lines().skip(2).step_by(2).collect::<Vec<_>>().join(" ");
        let (reply, expect) = (format!("{reply:?}"), format!("{expect:?}"));
        bail!("wrong reply to {command:.300}\n  got      {reply:.600}\n  expected {expect:.600}")
    }
}
