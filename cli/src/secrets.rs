//! Keeping the passwords in URLs out of messages.

use anyhow::{Result, ensure};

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

/// For an argument in the wrong place, which an error repeats.
pub fn hide_urls(text: &str, arguments: impl Iterator<Item = String>) -> String {
    arguments.fold(text.into(), |text, argument| match argument.split_once("://") {
        Some((_, rest)) if rest.contains('@') || rest.contains("pass") => text.replace(rest, "..."),
        _ => text,
    })
}
