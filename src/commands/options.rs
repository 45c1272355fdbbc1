//! An option is described once. Its help, the keywords that a command accepts and its parser all come from that.

use super::arguments::{Arguments, exclusive};
use super::call::Call;
use super::command::{Argument, Shape};
use crate::refusal::{Refusable, invalid, quoted};

/// Reads what follows the keyword into the options `T`.
type Setter<'a, T> = fn(&mut T, &mut Arguments<'a>, &mut Call<'_>) -> Refusable<()>;

pub struct Opt<'a, T> {
    /// It has a keyword.
    help: Argument,
    /// Options of the same choice exclude each other.
    choice: Option<&'static str>,
    is_in_help: bool,
    set: Setter<'a, T>,
}

/// A command's options, in groups that commands can share.
pub type Table<'a, T> = &'a [&'a [Opt<'a, T>]];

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

    /// For an option that is accepted so that the command can say why it does not apply, or because old logs have it.
    pub const fn not_in_help(self) -> Self {
        Self { is_in_help: false, ..self }
    }

    fn keyword(&self) -> &'static str {
        self.help.keyword.unwrap_or_default()
    }
}

/// Reads the rest of the arguments.
#[inline(always)]
pub fn parse<'a, T>(table: Table<'a, T>, into: &mut T, args: &mut Arguments<'a>, call: &mut Call<'_>) -> Refusable<()> {
    let all = || table.iter().copied().flatten().enumerate();
    // Bits by position in the table.
    let mut given = 0u64;
    while let Some(word) = args.word() {
        let Some((at, option)) = all().find(|(_, option)| word.eq_ignore_ascii_case(option.keyword().as_bytes()))
        else {
            let known = Vec::from_iter(all().map(|(_, option)| option.keyword()));
            return Err(invalid!("unknown option {}; known: {}", quoted(word), known.join(", ")));
        };
        if given >> at & 1 == 1 && !option.help.repeats {
            return Err(invalid!("{} is given twice", option.keyword()));
        }
        if given != 0
            && option.choice.is_some()
            && let Some((_, rival)) = all().find(|(at, other)| given >> at & 1 == 1 && other.choice == option.choice)
        {
            return Err(exclusive(rival.keyword(), option.keyword()));
        }
        given |= 1 << at;
        args.keyword = option.keyword();
        (option.set)(into, args, call)?;
    }
    Ok(())
}

/// The options as `COMMAND DOCS` has them. The server asks once, so the arrays for choices are never freed.
pub fn help<T>(table: Table<'_, T>) -> Vec<Argument> {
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

/// What most setters do.
#[inline(always)]
pub fn set<V>(field: &mut V, value: V) -> Refusable<()> {
    *field = value;
    Ok(())
}
