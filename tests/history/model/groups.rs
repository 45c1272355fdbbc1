//! A list rolled up by a field, by tag or by segment.

use super::board::Board;
use super::lists::{List, Row};
use super::windows::Approximate;
use super::{Outcome, Refusal, require};
use crate::history::Expected;
use crate::history::coverage::reach_if;
use crate::history::expression::{Scalar, Variable};
use crate::history::request::{self, Groups};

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
    fn groups_by_field<'a>(&self, request: &Groups, list: &List<'a>) -> Result<Vec<Group<'a>>, Refusal> {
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
        Ok(groups)
    }

    /// The options that give each value's list. `whole` is the list with no `IN`.
    fn lists_by_segment(&self, request: &Groups, whole: &List) -> Result<Vec<request::List>, Refusal> {
        let has_percentiles = whole.view.window.tiers.as_ref().is_some_and(|tiers| tiers.by_percentile);
        let needs_percentiles =
            has_percentiles && request.list.filter.iter().any(|it| it.0.uses(Variable::Word("tier")));
        reach_if(needs_percentiles, "percentiles refused in groups by segment");
        require(whole.view.audience.is_none() && !needs_percentiles)?;
        let values = self.segments().into_iter().filter(|(name, _)| *name == request.field);
        Ok(values.map(|segment| request::List { segment: Some(segment), ..request.list.clone() }).collect())
    }

    pub fn groups(&self, request: &Groups, now: i64) -> Outcome {
        let (list, top) = (self.list(&request.list, now)?, request.top.unwrap_or(0));
        let is_by_segment = self.definition.segments.contains(&request.field);
        let of_values = if is_by_segment { self.lists_by_segment(request, &list)? } else { Vec::new() };
        let mut groups = if is_by_segment { Vec::new() } else { self.groups_by_field(request, &list)? };
        for options in &of_values {
            let (value, rows) = (Scalar::Text(options.segment.clone().unwrap().1), self.list(options, now)?.rows);
            groups.extend((!rows.is_empty()).then_some(Group { value, rows }));
        }
        groups.sort_by(|a, b| b.score().value.total_cmp(&a.score().value).then(a.value.partial_cmp(&b.value).unwrap()));

        let is_clear = |a: Approximate, b: Approximate| a.least() > b.most() || a.slack + b.slack == 0.0;
        let has_clear_top = |group: &Group| {
            (0..top.min(group.rows.len()))
                .all(|at| group.rows[at + 1..].iter().all(|it| group.rows[at].surely_precedes(it)))
        };
        let is_sure = groups.iter().flat_map(|group| &group.rows).all(|row| row.surely_listed)
            && groups.iter().all(|group| group.score().most().is_finite() && has_clear_top(group))
            && (0..groups.len())
                .all(|at| groups[at + 1..].iter().all(|other| is_clear(groups[at].score(), other.score())));
        if !is_sure {
            return Ok(Expected::Anything);
        }
        reach_if(groups.len() > 1 && groups.iter().any(|group| group.rows.len() > 1), "several groups");
        reach_if(!groups.is_empty() && list.view.is_decay(), "groups in a decay window");
        reach_if(!groups.is_empty() && request.list.cap.is_some(), "groups of a capped list");
        reach_if(groups.len() > 1 && is_by_segment, "groups by segment");
        reach_if(!groups.is_empty() && is_by_segment && list.view.is_decay(), "groups by segment in a decay window");
        reach_if(!groups.is_empty() && is_by_segment && request.list.cap.is_some(), "capped groups by segment");
        reach_if(!groups.is_empty() && list.view.audience.is_some(), "groups within a segment");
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
