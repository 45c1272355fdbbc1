//! The redis-hot program.

mod archive;
mod board;
mod cell;
mod define;
mod doctor;
mod input;
mod replay;
mod secrets;
mod server;
mod text;
mod top;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

/// From a log of events to a ranked list in Redis, and back out.
#[derive(Parser)]
#[command(name = "redis-hot", version)]
#[command(after_long_help = "The exit status is 0 for success, 1 for a failure and 2 for bad arguments.")]
struct Program {
    #[command(flatten)]
    address: server::Address,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Send a log of events to a board, on the log's own clock
    Replay(replay::Options),
    /// Show a list
    Top(top::Options),
    /// Show how a definition differs from the board's, and apply it
    Define(define::Options),
    /// Write a board to a directory of CSV files
    Export(archive::export::Options),
    /// Make a board from an export
    Import(archive::import::Options),
    /// Check the server's settings and its boards, and say what to change
    Doctor,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a directory
    Man { directory: PathBuf },
}

fn run(Program { address, task }: Program, out: &mut impl Write) -> Result<()> {
    match task {
        Task::Replay(options) => replay::run(&mut address.connect()?, &options, out),
        Task::Top(options) => top::run(&mut address.connect()?, &options, out),
        Task::Define(options) => define::run(&mut address.connect()?, &options, out),
        Task::Export(options) => archive::export::run(&mut address.connect()?, &options, out),
        Task::Import(options) => archive::import::run(&mut address.connect()?, &options, out),
        Task::Doctor => doctor::run(address.connect()?, out),
        Task::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Program::command(), "redis-hot", &mut script);
            Ok(out.write_all(&script)?)
        }
        Task::Man { directory } => std::fs::create_dir_all(&directory)
            .and_then(|()| clap_mangen::generate_to(Program::command(), &directory))
            .with_context(|| text::path(&directory)),
    }
}

fn main() -> ExitCode {
    let without_passwords = |text: &str| secrets::hide_urls(text, env::args_os().map(|it| it.display().to_string()));
    let program = match Program::try_parse() {
        Ok(program) => program,
        Err(error) if error.use_stderr() => {
            eprint!("{}", without_passwords(&error.to_string()));
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let only_prints = matches!(program.task, Task::Top(_) | Task::Completions { .. });
    let Err(error) = run(program, &mut io::stdout()) else { return ExitCode::SUCCESS };
    if only_prints && error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("redis-hot: {}", text::shown(without_passwords(&format!("{error:#}"))));
    ExitCode::FAILURE
}
