//! The options that `top` and `totals` share: which window, segment and items are read.

use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use redis::Cmd;

/// A segment's name and one of its values, which may be any bytes.
pub type Segment = (Vec<u8>, Vec<u8>);

#[derive(Args)]
pub struct Selection {
    /// This window, in place of the default one
    #[arg(long)]
    pub window: Option<String>,
    /// Only one segment, such as country=KR
    #[arg(long = "in", value_name = "SEGMENT=VALUE", value_parser = OsStringValueParser::new().try_map(segment))]
    pub segment: Option<Segment>,
    /// Only items with this tag; may be repeated
    #[arg(long)]
    tag: Vec<OsString>,
    /// Only items for which this holds
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    filter: Option<OsString>,
    /// An expression's $NAME: JSON, or else text; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    param: Vec<(String, String)>,
}

impl Selection {
    /// The server checks them.
    pub fn add_to(&self, command: &mut Cmd) {
        command.arg(self.window.as_ref().map(|window| ("WINDOW", window)));
        command.arg(self.segment.as_ref().map(|segment| ("IN", segment)));
        command.arg(self.filter.as_ref().map(|filter| ("FILTER", filter.as_encoded_bytes())));
        for tag in &self.tag {
            command.arg("TAG").arg(tag.as_encoded_bytes());
        }
        for pair in &self.param {
            command.arg("PARAM").arg(pair);
        }
    }
}

pub fn pair(text: &str) -> Result<(String, String)> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).context("it has no =")
}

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
