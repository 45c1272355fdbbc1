//! Which columns hold what, and advice for a file that names them otherwise.

use clap::Args;

use super::segments::SegmentColumn;
use crate::board::MOST_SEGMENTS;
use crate::input::access_log::Request;
use crate::input::header::{Column, MissingColumns};
use crate::input::rows::{Format, Layout};

/// How many columns are read from a log. Those of the segments are the last.
pub const WANTED: usize = 7 + MOST_SEGMENTS;

/// By flag, without separators and in lower case. The likeliest comes first.
const USUAL_NAMES: [(&str, &str); 5] = [
    ("time", "time timestamp eventtime createdat datetime occurredat ts date orderdate invoicedate created"),
    ("signal", "signal eventtype event eventname action behavior type"),
    ("item", "item itemid productid sku product movieid articleid postid videoid bookid stockcode page path url"),
    ("actor", "actor userid user customerid customer visitorid memberid username sessionid"),
    ("value", "value rating amount"),
];

#[derive(Args)]
#[command(next_help_heading = "Columns (in any letter case; a.b inside JSON; '' for none)")]
pub struct Columns {
    /// When it happened: milliseconds, seconds or a date and time
    #[arg(long, value_name = "COLUMN", default_value = "time")]
    time: String,
    /// What happened, such as view or like
    #[arg(long, value_name = "COLUMN", default_value = "signal")]
    signal: String,
    /// The signal of every event, for a log with no such column
    #[arg(long = "as", value_name = "SIGNAL", conflicts_with = "signal")]
    only_signal: Option<String>,
    /// What it happened to
    #[arg(long, value_name = "COLUMN", default_value = "item")]
    item: String,
    /// Who did it [default: actor, if there is one]
    #[arg(long, value_name = "COLUMN")]
    actor: Option<String>,
    /// A count's amount, a rating, or 1 or 0 for a toggle [default: value, or the rating that --as names]
    #[arg(long, value_name = "COLUMN")]
    value: Option<String>,
    /// Either add or undo [default: op, if there is one]
    #[arg(long, value_name = "COLUMN")]
    op: Option<String>,
    /// Count each event in a segment too, such as country; may be repeated [default column: the segment's name]
    #[arg(long = "in", value_name = "SEGMENT[=COLUMN]", value_parser = SegmentColumn::parse)]
    pub segments: Vec<SegmentColumn>,
}

impl Columns {
    pub fn only_signal(&self, layout: &Layout) -> Option<&str> {
        self.only_signal.as_deref().or((layout.format == Some(Format::AccessLog)).then_some("view"))
    }

    pub fn ignores_values(&self) -> bool {
        self.value.as_deref() == Some("")
    }

    /// The time, signal, item, actor, value and op; the column that has the name of the only signal, if that
    /// `is_rating`; and the segments' columns.
    pub fn wanted(&self, layout: &Layout, is_rating: impl Fn(&str) -> bool) -> [Column<'_>; WANTED] {
        fn optional<'a>(given: &'a Option<String>, usual: &'a str) -> Column<'a> {
            Column {
                name: given.as_deref().unwrap_or(usual),
                is_required: given.as_ref().is_some_and(|name| !name.is_empty()),
            }
        }
        let rating = self.only_signal.as_deref().filter(|name| self.value.is_none() && is_rating(name));
        let of_event = [
            Column { name: &self.time, is_required: true },
            Column { name: &self.signal, is_required: self.only_signal(layout).is_none() },
            Column { name: &self.item, is_required: true },
            optional(&self.actor, "actor"),
            optional(&self.value, "value"),
            optional(&self.op, "op"),
            Column { name: rating.unwrap_or_default(), is_required: false },
        ];
        let of_segments = self.segments.iter().map(|segment| Column { name: &segment.column, is_required: true });
        let mut columns = of_event.into_iter().chain(of_segments);
        std::array::from_fn(|_| columns.next().unwrap_or(Column { name: "", is_required: false }))
    }

    /// The name of a segment whose column is missing, unless a column of another kind is missing too.
    pub fn lacking_segment(&self, MissingColumns { missing, .. }: &MissingColumns) -> Option<&str> {
        let segments = missing.iter().map(|column| self.segments.iter().find(|segment| segment.column == *column));
        Some(&segments.collect::<Option<Vec<_>>>()?.first()?.name)
    }

    pub fn advice(&self, missing @ MissingColumns { found, data, .. }: &MissingColumns, layout: &Layout) -> String {
        if let Some(name) = self.lacking_segment(missing) {
            return format!("--in {name}=COLUMN names the column of that segment");
        }
        let delimiter = match found.len() == 1 && layout.delimiter.is_none() {
            true => "; --delimiter says what stands between the cells",
            false => "",
        };
        let advice = match data {
            Some(line) if Request::parse(line).is_some() => {
                return "read an access log with --format access-log".into();
            }
            _ if found.first().is_some_and(|cell| cell.starts_with(b"{")) => {
                return "this is JSON after a line that is not; --format jsonl --skip-invalid passes over that".into();
            }
            Some(_) => {
                "use --no-header, and name the columns by number from 1, as in --time 3 --item 2 --actor 1 --as view"
            }
            None if layout.no_header => "name the columns by number with --time, --item, --actor, and --signal or --as",
            None => match self.likely_flags(found) {
                Some(flags) => return format!("try {flags}"),
                None => "name yours with --time, --item, --actor, and --signal or --as",
            },
        };
        format!("{advice}{delimiter}")
    }

    /// `None` unless the time and the item are obvious.
    fn likely_flags(&self, found: &[Vec<u8>]) -> Option<String> {
        let names = Vec::from_iter(found.iter().filter_map(|name| str::from_utf8(name).ok()));
        let has = |given: &str| names.iter().any(|name| name.eq_ignore_ascii_case(given));
        let find =
            |usual: &str| names.iter().find(|name| name.replace([' ', '_', '-', '.'], "").eq_ignore_ascii_case(usual));
        let given = [Some(&self.time), Some(&self.signal), Some(&self.item), self.actor.as_ref(), self.value.as_ref()];
        let mut flags = Vec::new();
        for ((flag, usual), given) in USUAL_NAMES.into_iter().zip(given) {
            if given.is_some_and(|given| given.is_empty() || has(given))
                || (flag == "signal" && self.only_signal.is_some())
            {
                continue;
            }
            match (flag, usual.split(' ').find_map(find)) {
                (_, Some(name)) if name.eq_ignore_ascii_case(flag) && given.is_none() => {}
                (_, Some(name)) if name.contains(' ') => flags.push(format!("--{flag} '{name}'")),
                (_, Some(name)) => flags.push(format!("--{flag} {name}")),
                ("signal", None) if has("rating") => flags.push("--as rating".into()),
                ("signal", None) if has("amount") => flags.push("--as sale".into()),
                ("signal", None) => flags.push("--as view".into()),
                ("time" | "item", None) => return None,
                _ => {}
            }
        }
        (!flags.is_empty()).then(|| flags.join(" "))
    }
}
