//! A list rolled up by a field or by tag.

use super::board::Board;
use super::lists::Row;
use super::windows::Approximate;
use super::{Outcome, require};
use crate::history::Expected;
use crate::history::coverage::reach_if;
use crate::history::expression::Scalar;
use crate::history::request::Groups;

struct Group<'a> {
    value: Scalar,
    rows: Vec<Row<'a>>,
}

impl Group<'_> {
    /// Exact unless scores decay, or are too large to have six decimals.
    fn score(&self) -> Approximate {
        let scores = || self.rows.iter().map(|row| row.score);
        let (size, slack) = (scores().map(|it| it.value.abs()).sum::<f64>(), scores().map(|it| it.slack).sum::<f64>());
        if size < 1e9 && slack == 0.0 {
            return Approximate { value: scores().map(|it| (it.value * 1e6).round()).sum::<f64>() / 1e6 + 0.0, slack };
        }
        Approximate { value: scores().map(|it| it.value).sum(), slack: slack + size / 1e12 }
    }
}

impl Board {
    pub fn groups(&self, request: &Groups, now: i64) -> Outcome {
        let (list, top) = (self.list(&request.list, now)?, request.top.unwrap_or(0));
        require(request.field == "tags" || self.definition.fields.contains_key(request.field))?;
        let mut groups = Vec::<Group>::new();
        for row in &list.rows {
            let tags = self.item(row.item).settings.tags.iter().cloned().map(Scalar::Text);
            let values =
                if request.field == "tags" { tags.collect() } else { vec![self.field(row.item, request.field)] };
            for value in values.into_iter().filter(|value| *value != Scalar::Null) {
                match groups.iter_mut().find(|group| group.value == value) {
                    Some(group) => group.rows.push(*row),
                    None => groups.push(Group { value, rows: vec![*row] }),
                }
            }
        }
        groups.sort_by(|a, b| b.score().value.total_cmp(&a.score().value).then(a.value.partial_cmp(&b.value).unwrap()));

        let is_clear = |a: Approximate, b: Approximate| a.least() > b.most() || a.slack + b.slack == 0.0;
        let has_clear_top = |group: &Group| {
            (0..top.min(group.rows.len()))
                .all(|at| group.rows[at + 1..].iter().all(|it| group.rows[at].surely_precedes(it)))
        };
        let is_sure = list.rows.iter().all(|row| row.surely_listed)
            && groups.iter().all(|group| group.score().most().is_finite() && has_clear_top(group))
            && (0..groups.len())
                .all(|at| groups[at + 1..].iter().all(|other| is_clear(groups[at].score(), other.score())));
        if !is_sure {
            return Ok(Expected::Anything);
        }
        reach_if(groups.len() > 1 && groups.iter().any(|group| group.rows.len() > 1), "several groups");
        reach_if(!groups.is_empty() && list.view.is_decay(), "groups in a decay window");
        reach_if(!groups.is_empty() && request.list.cap.is_some(), "groups of a capped list");
        let describe = |group: &Group| {
            let value = match &group.value {
                Scalar::Number(number) => Expected::Double(*number, 0.0),
                Scalar::Text(text) => Expected::text(text),
                Scalar::Null => unreachable!(),
            };
            let top = Expected::Array(group.rows.iter().take(top).map(|row| Expected::text(row.item)).collect());
            Expected::Map(vec![
                ("group", value),
                ("score", group.score().reply()),
                ("items", Expected::count(group.rows.len())),
                ("top", top),
            ])
        };
        let page = groups.iter().skip(request.offset.unwrap_or(0)).take(request.count);
        Ok(Expected::Array(page.map(describe).collect()).in_json_if(request.json))
    }
}
