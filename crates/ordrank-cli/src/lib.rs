//! The `ordrank` command as a function, so that the Python package can install the same one.
//!
//! The command line is promised to stay; this Rust interface is not.

mod commands;
mod failure;
mod input;
mod options;
mod output;
mod session;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};
use commands::Command;
use failure::Failure;
pub use output::inference::text as inference_text;
use session::{Common, Session};

const EXAMPLES: &str = "\
Examples:
  ordrank train wines.csv --target quality -o model.json
  ordrank train survey.xlsx --target answer --order never,sometimes,often --cost under=5,over=1
  ordrank predict model.json new.csv --keep id --proba
  ordrank evaluate model.json test.csv";

/// Predicts ordered labels at the lowest cost of being wrong
#[derive(Parser)]
#[command(name = "ordrank", bin_name = "ordrank", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

/// Every subcommand, with its options.
pub fn interface() -> clap::Command {
    Cli::command()
}

/// Runs the command and gives its exit status. The first argument is the name of the program.
///
/// It takes over Ctrl-C, which removes unfinished files and ends the process.
pub fn run(args: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            // Help that meets a closed pipe is no failure.
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    output::file::clean_up_on_interrupt();
    let session = Session::new(&cli.common);
    let outcome = cli.command.run(&session);
    session.clear_progress();
    match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => 0,
        Err(Failure::Stopped(reason)) => {
            session.error(&reason);
            2
        }
    }
}
