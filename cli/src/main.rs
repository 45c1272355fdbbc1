//! The redis-hot program.

mod archive;
mod backup;
mod board;
mod cell;
mod database;
mod define;
mod doctor;
mod history;
mod input;
mod lock;
mod output;
mod receipts;
mod replay;
mod secrets;
mod selection;
mod serve;
mod server;
mod stop;
mod sync;
mod tables;
mod text;
mod top;
mod totals;
mod web;

use std::io::{self, Write};
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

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
    /// Send logs of events to a board, each event once
    Replay(replay::Options),
    /// Show a list
    Top(top::Options),
    /// Show the sums of counts and toggles in each period, for one item, some or all
    Totals(totals::Options),
    /// Serve a console for all boards, to look at in a browser
    Web(web::Options),
    /// Show how a definition differs from the board's, and apply it
    Define(define::Options),
    /// Write a board, or the split board of that name, to a directory of CSV files
    Export(archive::export::Options),
    /// Make a board or a split board from an export
    Import(archive::import::Options),
    /// Write boards' changes to PostgreSQL, MySQL or SQLite, exactly once
    Sync(sync::Options),
    /// Give a lost board its totals and states back, from the tables that sync wrote
    Rebuild(sync::rebuild::Options),
    /// Write a whole board to one file
    Backup(backup::BackupOptions),
    /// Make a board from a backup
    Restore(backup::RestoreOptions),
    /// Run a throwaway server with the module on a free loopback port, and print its URL
    Serve(serve::Options),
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
        Task::Totals(options) => totals::run(&mut address.connect()?, &options, out),
        Task::Web(options) => web::run(&address, options, out),
        Task::Define(options) => define::run(&mut address.connect()?, &options, out),
        Task::Export(options) => archive::export::run(&mut address.connect()?, &options, out),
        Task::Import(options) => archive::import::run(&mut address.connect()?, &options, out),
        Task::Sync(options) => sync::run(address.route()?, &options, out),
        Task::Rebuild(options) => sync::rebuild::run(address.route()?, &options, out),
        Task::Backup(options) => backup::backup(&mut address.connect()?, &options, out),
        Task::Restore(options) => backup::restore(&mut address.connect()?, &options, out),
        Task::Serve(options) => serve::run(&options, out),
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
    let program = match Program::try_parse() {
        Ok(program) => program,
        Err(error) if error.use_stderr() => {
            eprint!("{}", secrets::without_passwords(&error.to_string()));
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let only_prints = matches!(program.task, Task::Top(_) | Task::Totals(_) | Task::Completions { .. });
    // A signal goes to the main thread, where it would break off a read from Redis. So this thread only waits.
    let outcome = thread::spawn(|| run(program, &mut io::stdout())).join().unwrap_or_else(|panic| resume_unwind(panic));
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if only_prints && error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    secrets::print_error(&format!("redis-hot: {error:#}"));
    ExitCode::FAILURE
}
