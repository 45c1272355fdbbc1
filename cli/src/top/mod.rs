//! `redis-hot top`.

mod page;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use redis::{Cmd, FromRedisValue, Value};

use self::page::{Origin, Page};
use crate::board::{Key, Rules};
use crate::server::{Outage, REPLY_TIMEOUT, Server};
use crate::text;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";
const PAUSE_BEFORE_RECONNECTING: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    key: Key,
    /// How many items
    #[arg(short = 'n', long, default_value_t = 10)]
    count: u32,
    /// Show the list again whenever it changes
    #[arg(long)]
    watch: bool,
    /// Print the items' details as one line of JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV, with a header
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    list: List,
}

#[derive(Args)]
#[command(next_help_heading = "The list")]
struct List {
    /// This window, in place of the default one
    #[arg(long)]
    window: Option<String>,
    /// The list of one segment, such as country=KR
    #[arg(long = "in", value_name = "SEGMENT=VALUE", value_parser = OsStringValueParser::new().try_map(segment))]
    segment: Option<Segment>,
    /// Continue a list that has ended with this window's list on the whole board; may be repeated
    #[arg(long, value_name = "WINDOW")]
    fill: Vec<String>,
    /// N periods back
    #[arg(long, value_name = "N")]
    ago: Option<String>,
    /// The period of this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<String>,
    /// The sum of N periods
    #[arg(long, value_name = "N")]
    span: Option<String>,
    /// Score by this
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    by: Option<OsString>,
    /// Items whose score is 0 or less too
    #[arg(long)]
    all: bool,
    /// Only items with this tag; may be repeated
    #[arg(long)]
    tag: Vec<OsString>,
    /// Only items for which this holds
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    filter: Option<OsString>,
    /// An expression's $NAME: JSON, or else text; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    param: Vec<(String, String)>,
    /// At most N items with each value of the field
    #[arg(long, value_name = "FIELD=N", value_parser = pair)]
    cap: Option<(String, String)>,
    /// Whose flags `mine` has
    #[arg(long = "for", value_name = "ACTOR")]
    actor: Option<OsString>,
    /// Skip N items
    #[arg(long, value_name = "N")]
    offset: Option<String>,
    /// Go on from the last item of a page
    #[arg(long, num_args = 2, value_names = ["SCORE", "ITEM"], allow_hyphen_values = true)]
    after: Vec<OsString>,
    /// The page with this item in its middle
    #[arg(long, value_name = "ITEM")]
    around: Option<OsString>,
    /// With each item's rank in the period before
    #[arg(long)]
    moves: bool,
}

fn pair(text: &str) -> Result<(String, String)> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).context("it has no =")
}

/// A segment's name and one of its values, which may be any bytes.
type Segment = (Vec<u8>, Vec<u8>);

fn segment(text: OsString) -> Result<Segment> {
    let bytes = text.as_encoded_bytes();
    let at = bytes.iter().position(|byte| *byte == b'=').context("it should be like country=KR")?;
    Ok((bytes[..at].into(), bytes[at + 1..].into()))
}

fn parameter(text: &str) -> Result<(String, String)> {
    let (name, value) = pair(text)?;
    let is_json = serde_json::from_str::<serde_json::Value>(&value).is_ok();
    Ok((name, if is_json { value } else { serde_json::to_string(&value)? }))
}

impl List {
    /// The server checks them.
    fn add_to(&self, command: &mut Cmd) {
        let words = [
            ("WINDOW", &self.window),
            ("AGO", &self.ago),
            ("DATE", &self.date),
            ("SPAN", &self.span),
            ("OFFSET", &self.offset),
        ];
        for (option, word) in words {
            command.arg(word.as_ref().map(|word| (option, word)));
        }
        let texts = [("BY", &self.by), ("FILTER", &self.filter), ("FOR", &self.actor), ("AROUND", &self.around)];
        let texts = texts.into_iter().filter_map(|(option, text)| Some((option, text.as_ref()?)));
        for (option, text) in texts.chain(self.tag.iter().map(|tag| ("TAG", tag))) {
            command.arg(option).arg(text.as_encoded_bytes());
        }
        for (option, pair) in
            self.param.iter().map(|pair| ("PARAM", pair)).chain(self.cap.iter().map(|pair| ("CAP", pair)))
        {
            command.arg(option).arg(pair);
        }
        if let [score, item] = &self.after[..] {
            command.arg("AFTER").arg(score.as_encoded_bytes()).arg(item.as_encoded_bytes());
        }
        command.arg(self.segment.as_ref().map(|segment| ("IN", segment)));
        for window in &self.fill {
            command.arg("FILL").arg(window);
        }
        command.arg(self.all.then_some("ALL")).arg(self.moves.then_some("MOVES"));
    }

    /// The fields that these options add to an item's details.
    fn added_fields(&self) -> Vec<&'static str> {
        [self.moves.then_some("previous"), (!self.fill.is_empty()).then_some("filled")].into_iter().flatten().collect()
    }

    /// The first list, and then that of each `--fill`.
    fn origins<'a>(&'a self, rules: &'a Rules) -> Vec<Origin<'a>> {
        let window = self.window.as_ref().unwrap_or(&rules.default_window);
        let fills = self.fill.iter().map(|window| Origin { window, segment: None });
        [Origin { window, segment: self.segment.as_ref() }].into_iter().chain(fills).collect()
    }
}

pub fn run(server: &mut Server, options: &Options, out: &mut impl Write) -> Result<()> {
    let mut rules = Rules::of(&options.key.board(server)?.definition)?;
    if !options.watch {
        let reply = server.call(&options.ask(options.key.command("HOT.TOP")))?;
        return options.show(server, reply, &rules, out);
    }
    let (mut etag, mut is_down) = (String::from("0"), false);
    loop {
        let connected = if is_down { server.reconnect() } else { Ok(()) };
        match connected.and_then(|()| options.show_next(server, &mut etag, &mut rules, out)) {
            Ok(()) => is_down = false,
            Err(error) if error.is::<Outage>() => {
                if !is_down {
                    eprintln!("redis-hot: {}; trying again", text::shown(format!("{error:#}")));
                }
                // The list is shown again even if it is the same, so that the user sees that it is back.
                (etag, is_down) = ("0".into(), true);
                sleep(PAUSE_BEFORE_RECONNECTING);
            }
            Err(error) => return Err(error),
        }
    }
}

impl Options {
    fn ask(&self, mut command: Cmd) -> Cmd {
        self.list.add_to(command.arg(self.count).arg(if self.json { "JSON" } else { "DETAILS" }));
        command
    }

    /// Waits a while for the list to change.
    fn show_next(&self, server: &mut Server, etag: &mut String, rules: &mut Rules, out: &mut impl Write) -> Result<()> {
        let mut command = self.key.command("HOT.BTOP");
        command.arg(&*etag).arg(REPLY_TIMEOUT.as_millis() as u64 / 2);
        let Some((next, reply)) = server.call::<Option<(String, Value)>>(&self.ask(command))? else { return Ok(()) };
        // Signals may come and go. So may the board, whose list is empty meanwhile.
        if let Some(board) = self.key.find(server)? {
            *rules = Rules::of(&board.definition)?;
        }
        *etag = next;
        self.show(server, reply, rules, out)
    }

    fn show(&self, server: &mut Server, reply: Value, rules: &Rules, out: &mut impl Write) -> Result<()> {
        let Self { key, list, .. } = self;
        if self.json {
            return Ok(writeln!(out, "{}", text::json_line(&String::from_owned_redis_value(reply)?))?);
        }
        let page = Page::new(reply, rules, &list.added_fields())?;
        if self.csv {
            return Ok(out.write_all(&page.csv()?)?);
        }
        let table = page.table(server, key, &list.origins(rules))?;
        Ok(match self.watch {
            true if io::stdout().is_terminal() => {
                writeln!(out, "{CLEAR_SCREEN}{}, until Ctrl-C\n{table}", text::shown(key.bytes()))
            }
            true => writeln!(out, "{table}\n"),
            false => writeln!(out, "{table}"),
        }?)
    }
}

pub fn show_top_ten(server: &mut Server, key: &Key, rules: &Rules, out: &mut impl Write) -> Result<()> {
    let page = Page::new(server.call(key.command("HOT.TOP").arg(10).arg("DETAILS"))?, rules, &[])?;
    Ok(writeln!(out, "{}", page.table(server, key, &[Origin { window: &rules.default_window, segment: None }])?)?)
}
