//! Keeping the passwords in URLs out of messages.

use std::env;
use std::io::{self, Write};

use anyhow::{Result, ensure};

use crate::text;

/// Refuses a URL whose password has a character that ends the host's part. A piece of that password would be taken
/// for the host, the port or the database, and errors name those.
pub fn check_url(url: &str) -> Result<()> {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let (authority, after) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // A socket's path and an option's value may hold an @.
    let before_options = after.split('=').next().unwrap_or_default();
    ensure!(
        authority.is_empty() || !before_options.contains('@'),
        "the URL has a /, ? or # in its password; write those as %2F, %3F and %23"
    );
    Ok(())
}

/// Prints one line on standard error. A process whose standard error has been closed goes on.
pub fn print_error(message: &str) {
    _ = writeln!(io::stderr(), "{}", text::shown(without_passwords(message)));
}

/// For a URL that was given in the place of another argument, which an error then repeats.
pub fn without_passwords(message: &str) -> String {
    env::args_os().fold(message.into(), |message, argument| {
        let argument = argument.to_string_lossy();
        let Some((_, rest)) =
            argument.split_once("://").filter(|(_, rest)| rest.contains('@') || rest.contains("pass"))
        else {
            return message;
        };
        // A long argument is quoted only in part.
        let mut starts = rest.char_indices().rev().map(|(at, last)| format!("://{}", &rest[..at + last.len_utf8()]));
        starts.find(|start| message.contains(start)).map_or(message.clone(), |start| message.replace(&start, "://..."))
    })
}
