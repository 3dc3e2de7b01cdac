//! `ordrank reduce`

mod lines;

use std::path::PathBuf;

use lines::{Answer, Layout, Lines};
use ordrank::{Encoder, Extended, InputNotes, Trainer};
use ordrank_input::Roles;

use crate::failure::{Failure, Locate, Result};
use crate::input::{Input, Rows};
use crate::options::Reading;
use crate::options::training::Problem;
use crate::output::paths::check_paths;
use crate::output::records::Destination;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Reduce {
    /// Encode the rows as this training file is encoded; they then need no target
    #[arg(long, value_name = "TRAIN")]
    like: Option<PathBuf>,
    /// Write only the questions, even if the table has the target column
    #[arg(long, requires = "like", conflicts_with_all = ["repeat", "weights_file"])]
    no_answers: bool,
    /// Give each number mean 0 and standard deviation 1; sparse rows are only scaled
    #[arg(long)]
    standardize: bool,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    problem: Problem,
    #[command(flatten)]
    reading: Reading,
}

impl Reduce {
    pub fn run(&self, session: &Session) -> Result {
        let (problem, outputs) = (&self.problem, [self.destination.path(), self.layout.weights_file.as_deref()]);
        check_paths(problem.files().chain(self.like.as_deref()), &outputs)?;
        let cost = problem.cost(&self.reading, session)?;
        if cost.is_kappa() {
            return Err(Failure::new(
                "kappa is no weight of a question; leave out --cost here, and then train on the classifier's scores \
                 with --cost kappa",
            ));
        }
        let trainer = problem.weighed(Trainer::of_margins(false), &cost);
        let input = problem.open(self.like.as_ref().unwrap_or(&problem.data), &self.reading, session)?;
        let roles = problem.roles(&input.source)?;
        let Rows { data, places, cx } = Rows::read(input, &roles)?;
        let training = Rows { data: data.without_identifiers(&cx).reading(&places)?, places, cx };
        let fit = if self.standardize { Encoder::standardizing } else { Encoder::unscaled };
        let encoder = trainer.with_examples(&training.data, &training.cx, |examples| Ok(fit(&examples)));
        let encoder = encoder.rows_of(&training.places)?;
        let cuts = training.data.scale().ranks() - 1;
        let mut lines = Lines::new(&self.layout, &encoder, cuts, self.destination.open(session)?)?;

        if self.like.is_none() {
            let differ = |examples: Extended<'_>| {
                let mut weights = (0..examples.rows()).flat_map(|row| examples.questions(row)).map(|q| q.weight);
                let labelled = (0..training.data.table().rows()).filter_map(|row| training.data.truth(row)).count();
                Ok(labelled > examples.rows()
                    || weights.next().is_some_and(|first| weights.any(|other| other != first)))
            };
            if lines.lose_weights() && trainer.with_examples(&training.data, &training.cx, differ)? {
                return Err(Failure::new(
                    "the weights differ, and LIBSVM lines hold none; add --weights-file FILE or --repeat",
                ));
            }
            write_labelled(&training, &training, &trainer, &mut lines, session)?;
            return lines.finish(session);
        }
        let input = Input::open(&problem.data, &self.reading, &training.schema().names(), session)?;
        let has = |name: &String| input.source.has_column(name);
        if self.no_answers || !roles.target.as_ref().is_none_or(has) {
            if self.layout.needs_answers() {
                let name = input.places.name();
                return Err(Failure::new(format!(
                    "{name} has no target, and so no weights; leave out --repeat and --weights-file"
                )));
            }
            write_unlabelled(input, &training, &mut lines, session)?;
        } else {
            let (weight, count) = (roles.weight.clone().filter(has), roles.count.clone().filter(has));
            let cost_columns = if roles.cost_columns.iter().any(has) { roles.cost_columns.clone() } else { Vec::new() };
            let rows = training.read_alike(input, &Roles { weight, count, cost_columns, ..roles })?;
            write_labelled(&rows, &training, &trainer, &mut lines, session).map_err(|failure| match failure {
                Failure::Stopped(reason) if reason.ends_with("--drop-unlabelled") => {
                    Failure::new(reason + ", or ask about every row with --no-answers")
                }
                other => other,
            })?;
        }
        lines.finish(session)
    }
}

fn write_labelled(rows: &Rows, training: &Rows, trainer: &Trainer, lines: &mut Lines<'_>, session: &Session) -> Result {
    let (Rows { data, places, cx }, mut input_notes) = (rows, InputNotes::default());
    let table = data.table().aligned(training.schema(), &mut input_notes).reading(places)?;
    let mut write = |examples: Extended<'_>| {
        lines.header(training.schema(), true, session)?;
        let mut example = 0;
        for row in 0..data.table().rows() {
            let Some((rank, weight)) = data.truth(row) else { continue };
            // A row of weight 0 is no example, but it keeps its lines, so that they stay in step with the table.
            let answers: Vec<Answer> = if weight > 0.0 {
                example += 1;
                examples.questions(example - 1).map(|q| Answer { yes: q.above, weight: q.weight }).collect()
            } else {
                (0..examples.cuts()).map(|k| Answer { yes: rank > k, weight: 0.0 }).collect()
            };
            lines.row(table.features().row(row), Some(&answers))?;
            if row % 1024 == 0 {
                cx.progress("writing", row as u64, data.table().rows() as u64);
            }
        }
        Ok::<_, Failure>(())
    };
    trainer.with_examples(data, cx, |examples| Ok(write(examples))).rows_of(places)??;
    if !std::ptr::eq(rows, training) {
        input_notes.report(cx);
    }
    Ok(())
}

fn write_unlabelled(input: Input, training: &Rows, lines: &mut Lines<'_>, session: &Session) -> Result {
    let (Input { source, places, cx }, mut input_notes) = (input, InputNotes::default());
    let batches = source.into_batches(training.schema(), &[], &cx).reading(&places)?;
    lines.header(training.schema(), false, session)?;
    for batch in batches {
        let batch = batch.reading(&places)?;
        let table = batch.table.aligned(training.schema(), &mut input_notes).reading(&places)?;
        (0..batch.table.rows()).try_for_each(|row| lines.row(table.features().row(row), None))?;
    }
    input_notes.report(&cx);
    Ok(())
}
