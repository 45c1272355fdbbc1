//! Why an item stands where it does.

use super::lists::List;
use super::windows::rounded;
use crate::history::Expected;
use crate::history::coverage::{reach, reach_if};
use crate::history::definition::Span;

impl List<'_> {
    pub fn explanation(&self, name: &[u8]) -> Expected {
        let (view, board) = (&self.view, self.view.board);
        let (item, time) = (board.item(name), |time: Option<i64>| time.map_or(Expected::Nil, Expected::Int));
        let settings = vec![
            ("available", Expected::flag(!item.settings.unavailable)),
            ("hidden", Expected::flag(board.hidden.contains(name))),
            ("from", time(item.settings.from)),
            ("until", time(item.settings.until)),
            ("version", time(item.settings.version)),
            (
                "feeds",
                Expected::Map(item.settings.feeds.iter().map(|(feed, it)| (*feed, Expected::Int(*it))).collect()),
            ),
        ];
        let is_sum = self.options.by.is_none()
            && view.window.score.is_none()
            && !matches!(view.window.span, Span::Rising { .. });
        let terms = view.signals().filter(|_| is_sum).map(|signal| (signal, view.term(item, signal)));
        let terms = terms.map(|(signal, term)| (signal, Expected::Double(rounded(term.value), term.slack)));
        let mut fields = self.details(name);
        fields.extend([
            ("settings", Expected::Map(settings)),
            ("terms", Expected::Map(terms.collect())),
            ("reasons", self.reasons(name).unwrap_or(Expected::Anything)),
            ("advice", Expected::Anything),
        ]);
        Expected::Map(fields)
    }

    /// `None` where a decay window's tolerance leaves them open.
    fn reasons(&self, name: &[u8]) -> Option<Expected> {
        if let Some(row) = self.rows.iter().find(|row| row.item == name) {
            return row.surely_listed.then(|| Expected::Array(Vec::new()));
        }
        let (view, item) = (&self.view, self.view.board.item(name));
        let is_enough =
            match self.score(name).map(|score| (self.is_enough(score.least()), self.is_enough(score.most()))) {
                Some((false, true)) => return None,
                enough => enough == Some((true, true)),
            };
        let must_be_visible = !self.options.invisible;
        let tests = [
            ("absent", !view.is_present(item)?),
            ("hidden", must_be_visible && view.board.hidden.contains(name)),
            ("unavailable", must_be_visible && view.board.is_unavailable(name)),
            ("early", must_be_visible && item.settings.from > Some(view.now)),
            ("ended", must_be_visible && item.settings.until.is_some_and(|until| until <= view.now)),
            ("require", !view.meets_requirements(item)),
            ("score", !is_enough),
            ("filter", !self.passes_filter(name)),
        ];
        let mut reasons: Vec<_> = tests.into_iter().filter(|(_, applies)| *applies).map(|(reason, _)| reason).collect();
        reach_if(reasons.contains(&"unavailable") && !item.settings.unavailable, "item invisible for lack of settings");
        reasons.extend(reasons.is_empty().then_some("cap"));
        reasons.iter().for_each(|reason| reach(reason));
        Some(Expected::Array(reasons.into_iter().map(Expected::text).collect()))
    }
}
