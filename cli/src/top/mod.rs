//! `redis-hot top`.

mod page;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use clap::Args;
use redis::{Cmd, FromRedisValue, Value};

use self::page::Page;
use crate::board::{Key, Rules};
use crate::server::{REPLY_TIMEOUT, Server};
use crate::text;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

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
        command.arg(self.all.then_some("ALL")).arg(self.moves.then_some("MOVES"));
    }
}

pub fn run(server: &mut Server, options: &Options, out: &mut impl Write) -> Result<()> {
    let Options { key, list, .. } = options;
    let ask = |mut command: Cmd| {
        list.add_to(command.arg(options.count).arg(if options.json { "JSON" } else { "DETAILS" }));
        command
    };
    let mut show = |server: &mut Server, reply: Value| {
        // Read each time, since signals may come and go while a list is watched.
        let rules = Rules::of(&key.board(server)?.definition)?;
        if options.json {
            return Ok(writeln!(out, "{}", String::from_owned_redis_value(reply)?)?);
        }
        let page = Page::new(reply, &rules, list.moves)?;
        if options.csv {
            return Ok(out.write_all(&page.csv()?)?);
        }
        let table = page.table(server, key, list.window.as_ref().unwrap_or(&rules.default_window))?;
        Ok(match options.watch {
            true if io::stdout().is_terminal() => {
                writeln!(out, "{CLEAR_SCREEN}{}, until Ctrl-C\n{table}", text::shown(key.bytes()))
            }
            true => writeln!(out, "{table}\n"),
            false => writeln!(out, "{table}"),
        }?)
    };
    if !options.watch {
        let reply = server.call(&ask(key.command("HOT.TOP")))?;
        return show(server, reply);
    }
    let mut etag = String::from("0");
    loop {
        let mut command = key.command("HOT.BTOP");
        command.arg(&etag).arg(REPLY_TIMEOUT.as_millis() as u64 / 2);
        if let Some((next, reply)) = server.call::<Option<(String, Value)>>(&ask(command))? {
            etag = next;
            show(server, reply)?;
        }
    }
}

pub fn show_top_ten(server: &mut Server, key: &Key, rules: &Rules, out: &mut impl Write) -> Result<()> {
    let page = Page::new(server.call(key.command("HOT.TOP").arg(10).arg("DETAILS"))?, rules, false)?;
    Ok(writeln!(out, "{}", page.table(server, key, &rules.default_window)?)?)
}
