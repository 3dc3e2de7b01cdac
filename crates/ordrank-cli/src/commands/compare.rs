//! `ordrank compare`

use std::time::Instant;

use ordrank::text::{counted, suggestion};
use ordrank::{Estimate, Trainer, learners};
use ordrank_report::{Report, Rival};
use serde_json::{Value, json};

use crate::failure::{Failure, Locate, Result, spell};
use crate::options::Reading;
use crate::options::lists::{self, List};
use crate::options::report::ReportOption;
use crate::options::training::{Fitting, Problem};
use crate::output::page::Page;
use crate::output::paths::check_paths;
use crate::output::{self, summary, text};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    problem: Problem,
    /// The learners to try; each --set goes to those that have the parameter [default: all]
    #[arg(long, short, value_name = "A,B,…", help_heading = "Learning")]
    learner: Vec<List>,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    reading: Reading,
}

/// A learner that took the data.
struct Entry {
    rival: Rival,
    estimate: Estimate,
    trainer: Trainer,
}

/// A learner that did not, with the reason.
type Refusal = (String, String);

impl Compare {
    pub fn run(&self, session: &Session) -> Result {
        let Self { problem, fitting, .. } = self;
        check_paths(problem.files().chain(fitting.files()), &[self.report.path()])?;
        if fitting.folds == Some(0) {
            return Err(Failure::new("comparing needs held-out rows, and --folds 0 has none; leave it out"));
        }
        let cost = problem.cost(&self.reading, session)?;
        let (names, trainers): (Vec<String>, Vec<Trainer>) =
            self.trainers()?.into_iter().map(|(name, trainer)| (name, problem.weighed(trainer, &cost))).unzip();
        let (training, validation) =
            fitting.read(problem, &trainers.iter().collect::<Vec<_>>(), &self.reading, session)?;

        let held_out = validation.as_ref().map(|rows| &rows.data);
        let (mut entries, mut refusals, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (learner, trainer)) in names.into_iter().zip(&trainers).enumerate() {
            let (outer, title) = (session.cx.clone(), format!("{learner} ({} of {})", at + 1, trainers.len()));
            let titled = move |stage: &str, done, total| outer.progress(&format!("{title}: {stage}"), done, total);
            let (cx, started) = (training.cx.clone().on_progress(titled), Instant::now());
            match trainer.estimate(&training.data, held_out, &cx) {
                Ok(estimate) => {
                    let (metrics, seconds) = (estimate.metrics.clone(), started.elapsed().as_secs_f64());
                    let rival = Rival { learner, metrics, seconds, against_best: None };
                    entries.push(Entry { rival, estimate, trainer: trainer.clone() });
                }
                Err(error) => {
                    refusals.push((learner, spell(error.message(), Some(&training.places))));
                    errors.push(error);
                }
            }
        }
        if entries.is_empty() {
            return Err(errors.swap_remove(0)).rows_of(&training.places);
        }
        entries.sort_by(|a, b| a.rival.metrics.cost.total_cmp(&b.rival.metrics.cost));
        if let Some((best, others)) = entries.split_first_mut() {
            others.iter_mut().for_each(|entry| entry.rival.against_best = entry.estimate.against(&best.estimate));
        }
        if self.report.path().is_some() {
            let best = entries[0].trainer.run(&training.data, held_out, &training.cx).rows_of(&training.places)?;
            let rivals: Vec<Rival> = entries.iter().map(|entry| entry.rival.clone()).collect();
            let judged = validation.as_ref().unwrap_or(&training);
            let report = Report::of_training(&best, &judged.data).balanced(problem.balanced).rivals(&rivals, &refusals);
            self.report.write(report, judged)?;
        }
        output::print(session, || json(&entries, &refusals), || page(&entries, &refusals, &problem.cost_name(&cost)))
    }

    fn trainers(&self) -> Result<Vec<(String, Trainer)>> {
        let mut names = lists::flatten(&self.learner);
        if names.is_empty() {
            names = learners().map(|about| about.name.to_owned()).collect();
        }
        let (mut trainers, mut known) = (Vec::<(String, Trainer)>::new(), Vec::new());
        for name in names {
            if trainers.iter().all(|(earlier, _)| *earlier != name) {
                let trainer = Trainer::new(&name)?;
                let own: Vec<&str> = trainer.about().parameters.iter().map(|parameter| parameter.name).collect();
                trainers.push((name, self.fitting.configure(trainer, |name| own.contains(&name))?));
                known.extend(own);
            }
        }
        match self.fitting.settings.iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, _)) => {
                Err(Failure::new(format!("none of the learners has a parameter {name:?}{}", suggestion(name, known))))
            }
            None => Ok(trainers),
        }
    }
}

fn json(entries: &[Entry], refusals: &[Refusal]) -> Value {
    let entry = |Entry { rival: Rival { learner, metrics, seconds, against_best }, estimate, .. }: &Entry| {
        json!({
            "learner": learner,
            "params": estimate.params,
            "held_out_cost": metrics.cost,
            "held_out": output::json::metrics(metrics),
            "against_best": against_best,
            "fit_seconds": seconds,
        })
    };
    let best = &entries[0].rival.metrics;
    json!({
        "rows": best.rows,
        "hold_out": entries[0].estimate.hold_out,
        "labels": best.labels,
        "baseline_cost": best.baseline_cost,
        "baseline_label": best.baseline_label,
        "learners": entries.iter().map(entry).collect::<Value>(),
        "skipped": refusals.iter().map(|(learner, reason)| json!({ "learner": learner, "reason": reason })).collect::<Value>(),
    })
}

fn page(entries: &[Entry], refusals: &[Refusal], cost_name: &str) -> Page {
    let (mut page, best) = (Page::default(), &entries[0].rival.metrics);
    let row = |Entry { rival: Rival { learner, metrics, seconds, against_best }, .. }: &Entry| {
        let figures = [Some(metrics.cost), metrics.cost_standard_error, Some(metrics.mae), metrics.qwk];
        let paired =
            against_best.iter().flat_map(|paired| [summary::signed(paired.difference), summary::interval(paired)]);
        let cells = [learner.clone()].into_iter().chain(figures.map(text::optional)).chain([text::seconds(*seconds)]);
        cells.chain(paired).collect()
    };
    let mut rows: Vec<Vec<String>> = entries.iter().map(row).collect();
    let constant = vec![format!("constant guess ({})", best.baseline_label), text::figure(best.baseline_cost)];
    rows.insert(entries.partition_point(|entry| entry.rival.metrics.cost <= best.baseline_cost), constant);
    page.facts([("Held out", entries[0].estimate.hold_out.clone())]);
    page.heading(&format!("Cost ({cost_name}) on the same {} held out, best first", counted(best.rows, "row")));
    let header = ["learner", "cost", "standard error", "MAE", "kappa", "time", "against the best", "95% interval"];
    page.table(&header[..if entries.len() > 1 { 8 } else { 6 }], rows);
    let is_level = |entry: &&Entry| entry.rival.against_best.as_ref().is_some_and(|own| own.is_better().is_none());
    let level: Vec<&str> = entries.iter().filter(is_level).map(|entry| entry.rival.learner.as_str()).collect();
    if !level.is_empty() {
        page.prose(0, &format!("These rows do not tell {} from {}.", entries[0].rival.learner, level.join(", ")));
    }
    if !refusals.is_empty() {
        page.heading("Could not take the data");
        page.facts(refusals.iter().map(|(learner, reason)| (learner.as_str(), reason.clone())));
    }
    page
}
