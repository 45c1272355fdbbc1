//! Words for a terminal.

use std::path::Path;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

/// Whether a terminal or a spreadsheet would obey it: a control, a line's end, or a change of the text's direction.
pub fn is_obeyed(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The same JSON on one line, with nothing in it that a terminal would obey.
pub fn json_line(json: &str) -> String {
    let mut line = String::new();
    // Valid JSON has these three only between its tokens, and the others only in strings.
    for character in json.chars().filter(|character| !matches!(character, '\n' | '\r' | '\t')) {
        match is_obeyed(character) {
            true => line += &format!("\\u{:04x}", u32::from(character)),
            false => line.push(character),
        }
    }
    line
}

/// Escapes what a terminal would obey or can't show.
pub fn shown(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in text.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match is_obeyed(character) {
                true => shown.extend(character.escape_default()),
                false => shown.push(character),
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    shown
}

pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 80;
    let shown = shown(text);
    match shown.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("'{}...'", &shown[..end]),
        None => format!("'{shown}'"),
    }
}

pub fn path(path: &Path) -> String {
    shown(path.as_os_str().as_encoded_bytes())
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// ISO 8601, which a spreadsheet doesn't round as it does milliseconds.
pub fn time(ms: i64) -> String {
    Timestamp::from_millisecond(ms).map_or_else(|_| ms.to_string(), |time| time.to_string())
}

/// On standard error, if that is a terminal.
pub fn progress(task: &'static str, length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{prefix} {wide_bar} {percent}%, {eta} left"),
        None => (ProgressBar::no_length(), "{prefix} {spinner} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("both templates are valid");
    bar.with_style(style).with_prefix(task).with_finish(ProgressFinish::AndClear)
}
