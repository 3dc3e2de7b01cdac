//! One file for each subcommand: its options, and what it does.

mod compare;
mod completions;
mod decode;
mod evaluate;
mod export;
mod inspect;
mod learners;
mod predict;
mod recommend;
mod reduce;
mod train;
mod update;

use crate::failure::Result;
use crate::session::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Learn from a labelled table, and estimate the cost on rows held out
    Train(train::Train),
    /// Teach a model of factor or prank more rows
    Update(update::Update),
    /// Predict a label for each row of a table, as CSV
    Predict(predict::Predict),
    /// List the items that a user would choose and like, as CSV
    Recommend(recommend::Recommend),
    /// Judge a model on a labelled table
    Evaluate(evaluate::Evaluate),
    /// Try several learners on the same folds
    Compare(compare::Compare),
    /// Show what a model has learned, and how it was trained
    Inspect(inspect::Inspect),
    /// List the learners, or the parameters of one
    Learners(learners::Learners),
    /// Write the weighted binary examples, for any outside classifier
    Reduce(reduce::Reduce),
    /// Turn an outside classifier's answers back into labels
    Decode(decode::Decode),
    /// Write a model as ONNX, to run it in other languages
    Export(export::Export),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(&self, session: &Session) -> Result {
        match self {
            Self::Train(command) => command.run(session),
            Self::Update(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Recommend(command) => command.run(session),
            Self::Evaluate(command) => command.run(session),
            Self::Compare(command) => command.run(session),
            Self::Inspect(command) => command.run(session),
            Self::Learners(command) => command.run(session),
            Self::Reduce(command) => command.run(session),
            Self::Decode(command) => command.run(session),
            Self::Export(command) => command.run(session),
            Self::Completions(command) => command.run(),
        }
    }
}
