//! An option is described once. Its help, the keywords that a command accepts and its parser all come from that.

use std::ptr;

use smallvec::SmallVec;

use super::arguments::{Arguments, exclusive};
use super::call::Call;
use super::command::{Argument, Shape};
use crate::refusal::{Refusable, Refusal, invalid, quoted};

/// A setter reads what follows the keyword into the options `T`.
type Setter<'a, T> = fn(&mut T, &mut Arguments<'a>, &mut Call<'_>) -> Refusable<()>;

pub struct Opt<'a, T> {
    /// The argument must have a keyword.
    help: Argument,
    /// Options of the same choice exclude each other.
    choice: Option<&'static str>,
    is_in_help: bool,
    set: Setter<'a, T>,
}

/// A table lists a command's options, in groups that commands can share.
pub type OptionTable<'a, T> = &'a [&'a [Opt<'a, T>]];

impl<'a, T> Opt<'a, T> {
    pub const fn new(help: Argument, set: Setter<'a, T>) -> Self {
        Self { help, choice: None, is_in_help: true, set }
    }

    pub const fn flag(name: &'static str, keyword: &'static str, set: Setter<'a, T>) -> Self {
        Self::new(Argument::new(name, Shape::Flag).after(keyword), set)
    }

    pub const fn one_of(self, choice: &'static str) -> Self {
        Self { choice: Some(choice), ..self }
    }

    /// Hides an option that is accepted only so that the command can say why it does not apply, or because old logs
    /// have it.
    pub const fn not_in_help(self) -> Self {
        Self { is_in_help: false, ..self }
    }

    fn keyword(&self) -> &'static str {
        self.help.keyword.unwrap_or_default()
    }
}

/// Reads the rest of the arguments.
#[inline(always)]
pub fn parse<'a, T>(
    table: OptionTable<'a, T>,
    into: &mut T,
    args: &mut Arguments<'a>,
    call: &mut Call<'_>,
) -> Refusable<()> {
    let mut given = SmallVec::<[&Opt<'a, T>; 8]>::new();
    while let Some(word) = args.word() {
        let Some(option) = find(table, word) else { return Err(unknown(table, word)) };
        let clashes = |other: &&&Opt<'a, T>| {
            ptr::eq(**other, option) || (option.choice.is_some() && other.choice == option.choice)
        };
        match given.iter().find(clashes) {
            None => given.push(option),
            Some(_) if option.help.repeats => {}
            Some(&other) if ptr::eq(other, option) => return Err(invalid!("{} is given twice", option.keyword())),
            Some(other) => return Err(exclusive(other.keyword(), option.keyword())),
        }
        args.keyword = option.keyword();
        (option.set)(into, args, call)?;
    }
    Ok(())
}

#[inline(always)]
fn find<'a, T>(table: OptionTable<'a, T>, word: &[u8]) -> Option<&'a Opt<'a, T>> {
    // Clients send capitals, which are much quicker to compare than letters of either case.
    let is_spelled = |option: &&Opt<'a, T>| {
        let keyword = option.keyword().as_bytes();
        keyword.len() == word.len()
            && keyword[0] == word[0].to_ascii_uppercase()
            && (keyword == word || keyword.eq_ignore_ascii_case(word))
    };
    table.iter().find_map(|group| group.iter().find(is_spelled))
}

#[cold]
fn unknown<T>(table: OptionTable<'_, T>, word: &[u8]) -> Refusal {
    let known = Vec::from_iter(table.iter().copied().flatten().map(Opt::keyword));
    invalid!("unknown option {}; known: {}", quoted(word), known.join(", "))
}

/// Describes the options for `COMMAND DOCS`. The server asks once, so the arrays for choices are never freed.
pub fn help<T>(table: OptionTable<'_, T>) -> Vec<Argument> {
    let shown = Vec::from_iter(table.iter().copied().flatten().filter(|option| option.is_in_help));
    let describe = |options: &[&Opt<'_, T>]| match options {
        [Opt { choice: Some(name), .. }, _, ..] => {
            Argument::new(name, Shape::OneOf(Vec::from_iter(options.iter().map(|option| option.help)).leak()))
        }
        _ => options[0].help,
    };
    shown
        .chunk_by(|a, b| a.choice.is_some() && a.choice == b.choice)
        .map(|options| describe(options).optional())
        .collect()
}

/// Assigns the field and returns `Ok`, so that most setters can be one expression.
#[inline(always)]
pub fn set<V>(field: &mut V, value: V) -> Refusable<()> {
    *field = value;
    Ok(())
}
