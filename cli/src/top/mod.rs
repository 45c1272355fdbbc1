//! `redis-hot top`.

mod page;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use redis::{Cmd, Value};

use self::page::{Origin, Page};
use crate::board::{Key, Rules};
use crate::output::{self, Format};
use crate::selection::{Selection, pair};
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
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    list: List,
}

#[derive(Args)]
#[command(next_help_heading = "The list")]
struct List {
    #[command(flatten)]
    selection: Selection,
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
    /// Items that are not visible too
    #[arg(long)]
    invisible: bool,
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

impl List {
    /// The server checks them.
    fn add_to(&self, command: &mut Cmd) {
        self.selection.add_to(command);
        let words = [("AGO", &self.ago), ("DATE", &self.date), ("SPAN", &self.span), ("OFFSET", &self.offset)];
        for (option, word) in words {
            command.arg(word.as_ref().map(|word| (option, word)));
        }
        for (option, text) in [("BY", &self.by), ("FOR", &self.actor), ("AROUND", &self.around)] {
            command.arg(text.as_ref().map(|text| (option, text.as_encoded_bytes())));
        }
        command.arg(self.cap.as_ref().map(|cap| ("CAP", cap)));
        if let [score, item] = &self.after[..] {
            command.arg("AFTER").arg(score.as_encoded_bytes()).arg(item.as_encoded_bytes());
        }
        for window in &self.fill {
            command.arg("FILL").arg(window);
        }
        command
            .arg(self.all.then_some("ALL"))
            .arg(self.invisible.then_some("INVISIBLE"))
            .arg(self.moves.then_some("MOVES"));
    }

    /// The fields of an item's details that get a column only with these options.
    fn added_fields(&self) -> Vec<&'static str> {
        let fields = [("previous", self.moves), ("filled", !self.fill.is_empty()), ("visible", self.invisible)];
        fields.into_iter().filter_map(|(field, is_added)| is_added.then_some(field)).collect()
    }

    /// The first list, and then that of each `--fill`.
    fn origins<'a>(&'a self, rules: &'a Rules) -> Vec<Origin<'a>> {
        let window = self.selection.window.as_ref().unwrap_or(&rules.default_window);
        let fills = self.fill.iter().map(|window| Origin { window, segment: None });
        [Origin { window, segment: self.selection.segment.as_ref() }].into_iter().chain(fills).collect()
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
        self.list.add_to(command.arg(self.count).arg(if self.format.json { "JSON" } else { "DETAILS" }));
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
        if self.format.json {
            return output::write_json(reply, out);
        }
        let page = Page::new(reply, rules, &list.added_fields())?;
        if self.format.csv {
            return page.write_csv(out);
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
    // A log gives its items no settings, so under `expire_items` the visible list may well be empty.
    let (invisible, mut top) = (rules.expire_items.is_some(), key.command("HOT.TOP"));
    let details = server.call(top.arg(10).arg("DETAILS").arg(invisible.then_some("INVISIBLE")))?;
    let page = Page::new(details, rules, invisible.then_some("visible").as_slice())?;
    Ok(writeln!(out, "{}", page.table(server, key, &[Origin { window: &rules.default_window, segment: None }])?)?)
}
