//! The list that the user has chosen, as it stands in the page's URL.

use anyhow::{Context, Result};
use redis::Cmd;
use serde::Deserialize;
use serde_json::Value;

use crate::text::quoted;
use crate::web::id::Id;
use crate::web::place::{Place, whole_number};

/// The server checks the options. One that is a flag is on if it is there.
#[derive(Deserialize)]
pub struct Choice {
    #[serde(flatten)]
    pub place: Place,
    pub window: Option<String>,
    ago: Option<String>,
    span: Option<String>,
    pub segment: Option<String>,
    value: Option<Id>,
    by: Option<String>,
    tag: Option<Id>,
    filter: Option<String>,
    cap: Option<String>,
    /// The field whose values `cap` limits.
    per: Option<String>,
    viewer: Option<Id>,
    all: Option<String>,
    invisible: Option<String>,
    pub offset: Option<String>,
    /// The key of `DATA` that has an item's name.
    pub name: Option<String>,
}

impl Choice {
    pub fn add_list(&self, command: &mut Cmd) {
        self.add_periods(command);
        self.add_segment(command);
        command.arg(self.by.as_ref().map(|by| ("BY", by)));
        command.arg(self.tag.as_ref().map(|tag| ("TAG", tag)));
        command.arg(self.filter.as_ref().map(|filter| ("FILTER", filter)));
        command.arg(self.per.as_ref().map(|field| ("CAP", field, self.cap.as_deref().unwrap_or("1"))));
        command.arg(self.viewer.as_ref().map(|viewer| ("FOR", viewer)));
        command.arg(self.all.as_ref().map(|_| "ALL")).arg(self.invisible.as_ref().map(|_| "INVISIBLE"));
    }

    pub fn add_periods(&self, command: &mut Cmd) {
        for (option, word) in [("WINDOW", &self.window), ("AGO", &self.ago), ("SPAN", &self.span)] {
            command.arg(word.as_ref().map(|word| (option, word)));
        }
    }

    pub fn add_segment(&self, command: &mut Cmd) {
        command.arg(self.segment.as_ref().zip(self.value.as_ref()).map(|segment| ("IN", segment)));
    }

    /// The chosen window's name, and its part of the definition.
    pub fn window_in<'a>(&'a self, definition: &'a Value) -> Result<(&'a str, &'a Value)> {
        let name = self.window.as_deref().or(definition["default_window"].as_str()).unwrap_or_default();
        let window = definition["windows"].get(name);
        Ok((name, window.with_context(|| format!("the board has no window {}", quoted(name)))?))
    }

    /// `MOVES` compares with as many earlier periods as the list has, and those must be kept.
    pub fn can_show_moves(&self, window: &Value) -> Result<bool> {
        let ago = u64::from(whole_number("ago", self.ago.as_deref())?.unwrap_or(0));
        let span = u64::from(whole_number("span", self.span.as_deref())?.unwrap_or(1));
        Ok(window["keep"].as_u64().is_some_and(|keep| ago + 2 * span <= keep + 1))
    }
}

/// Whether the window keeps its values by period or step, so that they can be drawn.
pub fn has_history(window: &Value) -> bool {
    window["kind"] == "calendar" || window["kind"] == "sliding"
}

/// The chosen window if it can be drawn, and otherwise the one with the most recent detail that can.
pub fn window_to_draw<'a>(chosen: &'a str, definition: &'a Value) -> Option<&'a str> {
    let windows = definition["windows"].as_object()?.iter().filter(|(_, window)| has_history(window));
    windows.min_by_key(|(name, window)| (*name != chosen, window["kind"] != "sliding")).map(|(name, _)| name.as_str())
}
