//! How many different actors have sent an item a count lately.

use super::board::{Board, Item};
use super::{Outcome, require};
use crate::history::coverage::reach_if;
use crate::history::definition::{Name, People};
use crate::history::request::Event;
use crate::history::{Bytes, Expected};

impl People {
    fn step_at(self, time: i64) -> i64 {
        time - time.rem_euclid(self.step)
    }

    pub fn has_step(self, start: i64, now: i64) -> bool {
        start > self.step_at(now) - self.length
    }
}

impl Board {
    /// Each with the start of their latest step.
    pub fn persons<'a>(&self, item: &'a Item, name: Name, now: i64) -> impl Iterator<Item = (&'a Bytes, i64)> {
        let rules = self.definition.people[name];
        let persons = item.people.iter().filter(move |((own, _), start)| *own == name && rules.has_step(**start, now));
        persons.map(|((_, actor), start)| (actor, *start))
    }

    pub fn has_people(&self, item: &Item, now: i64) -> bool {
        self.definition.people.keys().any(|name| self.persons(item, name, now).next().is_some())
    }

    /// For an event that was counted, or was a duplicate by dedup. Returns whether that is news.
    pub fn note_in_people(&mut self, event: &Event, time: i64) -> bool {
        let mut people = self.definition.people.clone();
        people.retain(|_, rules| rules.of == event.signal && !event.actor.is_empty());
        people.into_keys().filter(|name| self.note_person(name, &event.item, &event.actor, time)).count() > 0
    }

    pub fn add_person(&mut self, name: Name, item: &[u8], actor: &[u8], time: i64) -> Outcome {
        let rules = self.definition.people.get(name).ok_or("ERR")?;
        reach_if(rules.step_at(time) > self.now, "person refused for a step to come");
        require(rules.step_at(time) <= self.now && [item, actor].iter().all(|id| (1..=512).contains(&id.len())))?;
        let is_news = self.note_person(name, item, actor, time);
        reach_if(is_news, "person added");
        Ok(Expected::flag(is_news))
    }

    fn note_person(&mut self, name: Name, item: &[u8], actor: &[u8], time: i64) -> bool {
        let (rules, key) = (self.definition.people[name], (name, actor.to_vec()));
        let (start, latest) = (rules.step_at(time), self.item(item).people.get(&key).copied());
        reach_if(!rules.has_step(start, self.now), "event too old for people");
        let is_news = rules.has_step(start, self.now) && latest < Some(start);
        reach_if(
            is_news && latest.is_some_and(|latest| rules.has_step(latest, self.now)),
            "person moved to a later step",
        );
        if is_news {
            self.item_mut(item).people.insert(key, start);
        }
        is_news
    }

    /// Takes the actor out of the people of these signals. Returns whether they were among any.
    pub fn remove_person(&mut self, actor: &[u8], signals: &[Name]) -> bool {
        let mut was_among = false;
        for (&name, rules) in self.definition.people.iter().filter(|(_, rules)| signals.contains(&rules.of)) {
            for item in self.items.values_mut() {
                let start = item.people.remove(&(name, actor.to_vec()));
                was_among |= start.is_some_and(|start| rules.has_step(start, self.now));
            }
        }
        was_among
    }

    pub fn merge_persons(&mut self, from: &[u8], to: &[u8]) {
        for item in self.items.values_mut() {
            for (&name, rules) in &self.definition.people {
                let Some(start) = item.people.remove(&(name, from.to_vec())) else { continue };
                let own = item.people.entry((name, to.to_vec())).or_insert(i64::MIN);
                reach_if(rules.has_step(start.min(*own), self.now), "two persons made one");
                *own = start.max(*own);
            }
        }
    }
}
