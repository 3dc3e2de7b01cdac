//! `ordrank train`

use std::path::PathBuf;
use std::time::Instant;

use ordrank::{DEFAULT_LEARNER, Trainer};
use ordrank_report::Report;

use crate::failure::{Failure, Locate, Result};
use crate::options::report::ReportOption;
use crate::options::training::{Fitting, Problem};
use crate::options::{Reading, frequencies};
use crate::output::file::Output;
use crate::output::paths::{check_paths, named_file};
use crate::output::records::Destination;
use crate::output::{self, out_of_fold, summary, text};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Train {
    /// Save the model in this file
    #[arg(long, short, value_name = "MODEL", value_parser = named_file)]
    output: Option<PathBuf>,
    /// Write each row's out-of-fold prediction, score and probabilities to this CSV file
    #[arg(long, value_name = "FILE", value_parser = named_file)]
    out_of_fold: Option<PathBuf>,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    problem: Problem,
    /// The learner; `ordrank learners` lists them
    #[arg(long, short, value_name = "NAME", default_value = DEFAULT_LEARNER, help_heading = "Learning")]
    learner: String,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    reading: Reading,
}

impl Train {
    pub fn run(&self, session: &Session) -> Result {
        let Self { problem, fitting, .. } = self;
        let outputs = [self.output.as_deref(), self.out_of_fold.as_deref(), self.report.path()];
        check_paths(problem.files().chain(fitting.files()), &outputs)?;
        if self.out_of_fold.is_some() && fitting.folds == Some(0) {
            return Err(Failure::new(
                "--out-of-fold needs held-out rows, and --folds 0 has none; leave one of them out",
            ));
        }
        let records = self.out_of_fold.as_deref().map(|path| Destination::file(path).records(session)).transpose()?;
        let trainer = fitting.configure(Trainer::new(&self.learner)?, |_| true)?;
        let trainer = problem.weighed(trainer, &problem.cost(&self.reading, session)?);
        let (training, validation) = fitting.read(problem, &[&trainer], &self.reading, session)?;

        let started = Instant::now();
        let outcome = trainer.run(&training.data, validation.as_ref().map(|rows| &rows.data), &training.cx);
        let (mut outcome, seconds) = (outcome.rows_of(&training.places)?, started.elapsed().as_secs_f64());
        frequencies::remember(&mut outcome.ranker, problem.count.as_deref(), problem.weight.as_deref());
        let ranker = &outcome.ranker;
        if let Some(path) = &self.output {
            Output::save(Some(path), &ranker.to_bytes()?)?;
        }
        let judged = validation.as_ref().unwrap_or(&training);
        if let Some(records) = records {
            out_of_fold::write(&outcome, judged, records, session)?;
        }
        self.report.write(Report::of_training(&outcome, &judged.data).balanced(problem.balanced), judged)?;

        let json = || {
            let mut json = output::json::model(ranker);
            json["fit_seconds"] = seconds.into();
            json
        };
        output::print(session, json, || {
            let mut page = summary::model_page(ranker);
            ranker.inference().inspect(|inference| output::inference::add(inference, &mut page));
            let saved = self.output.as_ref().map(|path| format!(", and saved as {}", path.display()));
            page.gap();
            page.line(&format!("Trained in {}{}.", text::seconds(seconds), saved.unwrap_or_default()));
            page
        })?;
        if self.output.is_none() {
            session.note("the model was not saved; to keep it, add -o model.json");
        }
        Ok(())
    }
}
