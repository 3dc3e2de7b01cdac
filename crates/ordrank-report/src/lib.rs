//! Shows how good a ranker is and why, as one HTML file that needs no network and runs no script.
//!
//! It serves the command and the Python package, and its Rust interface is not promised to stay.

mod bands;
mod charts;
mod findings;
mod influence;
mod sections;
mod words;

use std::borrow::Cow;

use findings::Findings;
use influence::Influence;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ordrank::text::{counted, is_control};
use ordrank::{Context, Dataset, Difference, Metrics, Outcome, Predictions, Ranker, Result};
use sections::{
    bound, calibration, columns, confusion, inference, rank_costs, ranks, referral, rivals, rows, scores, verdict,
};

const STYLE: PreEscaped<&str> = PreEscaped(include_str!("style.css"));

/// A ranker, and the labelled rows to judge it on.
pub struct Report<'a> {
    ranker: &'a Ranker,
    data: &'a Dataset<'a>,
    evidence: Evidence<'a>,
    against: Option<&'a [&'a str]>,
    balanced: bool,
    show_cells: bool,
    place: Box<dyn Fn(usize) -> String + 'a>,
    source: Option<&'a str>,
    rivals: Option<(&'a [Rival], &'a [Skipped])>,
}

/// A learner that could not take the data, and why.
type Skipped = (String, String);

enum Evidence<'a> {
    Test(&'a Predictions<'a>),
    Training(&'a Outcome),
}

/// One learner of a comparison.
#[derive(Clone, Debug)]
pub struct Rival {
    /// Its name.
    pub learner: String,
    /// How it did on the held-out rows.
    pub metrics: Metrics,
    /// How long that took.
    pub seconds: f64,
    /// Its cost less that of the best, row by row.
    pub against_best: Option<Difference>,
}

impl<'a> Report<'a> {
    /// Judges the `predictions` that `ranker` made for the rows of `data`.
    pub fn of_test(ranker: &'a Ranker, data: &'a Dataset<'a>, predictions: &'a Predictions<'a>) -> Self {
        Self::new(ranker, data, Evidence::Test(predictions))
    }

    /// Judges a new ranker by its held-out margins; after one plain fit, by its training rows, with a warning.
    ///
    /// `data` is the validation set if there was one, and otherwise the training set.
    pub fn of_training(outcome: &'a Outcome, data: &'a Dataset<'a>) -> Self {
        Self::new(&outcome.ranker, data, Evidence::Training(outcome))
    }

    fn new(ranker: &'a Ranker, data: &'a Dataset<'a>, evidence: Evidence<'a>) -> Self {
        let place = Box::new(|row| format!("row {}", row + 1));
        Self {
            ranker,
            data,
            evidence,
            against: None,
            balanced: false,
            show_cells: false,
            place,
            source: None,
            rivals: None,
        }
    }

    /// Compares with the `labels` that another model predicts for the same rows.
    #[must_use]
    pub fn against(self, labels: Option<&'a [&'a str]>) -> Self {
        Self { against: labels, ..self }
    }

    /// Whether every rank counts alike.
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Whether the costliest rows show their most important cells.
    #[must_use]
    pub fn show_cells(self, show_cells: bool) -> Self {
        Self { show_cells, ..self }
    }

    /// Names where the rows came from, and the `place` of each there, such as `line 7`.
    #[must_use]
    pub fn source(self, name: &'a str, place: impl Fn(usize) -> String + 'a) -> Self {
        Self { source: Some(name), place: Box::new(place), ..self }
    }

    /// Adds the learners that were compared, best first, and the `skipped` ones, each with its reason.
    #[must_use]
    pub fn rivals(self, rivals: &'a [Rival], skipped: &'a [(String, String)]) -> Self {
        Self { rivals: Some((rivals, skipped)), ..self }
    }

    /// The whole document.
    pub fn html(&self, cx: &Context) -> Result<String> {
        let ranker = self.ranker;
        let (predictions, chosen, noun) = match self.evidence {
            Evidence::Test(predictions) => (Cow::Borrowed(predictions), None, "row"),
            Evidence::Training(outcome) if outcome.held_out.is_empty() => {
                let predictions = ranker.predict_batch(self.data.table(), &mut Default::default(), cx)?;
                (Cow::Owned(predictions), None, "training row")
            }
            Evidence::Training(outcome) => {
                (Cow::Owned(outcome.held_out_predictions()), Some(&outcome.held_out[..]), "held-out row")
            }
        };
        let findings = Findings::gather(self, &predictions, chosen, cx)?;
        let knows_columns = !ranker.is_outside();
        let influence = knows_columns.then(|| Influence::measure(ranker, self.data.table(), cx)).transpose()?;
        let margin_curve = knows_columns.then_some(&ranker.record().margin_curve);
        let metrics = &findings.metrics;
        let flattered = matches!(self.evidence, Evidence::Training(_)) && chosen.is_none();
        let source = self.source.map(|name| format!(" of {name}")).unwrap_or_default();
        let given = predictions.policy().given_cost();
        let cost = words::cost(given.unwrap_or(ranker.cost()), given.is_none() && self.data.has_own_costs());
        let recall = predictions.policy().given_recall();
        let recall = recall
            .map(|(label, share)| format!(" The predictions aim to catch {} of “{label}”.", words::percent(share)));
        let balanced = if self.balanced { ", with every rank counting alike" } else { "" };
        let basis = format!("Judged on {}{source}, by {cost}{balanced}.", counted(metrics.rows, noun))
            + &recall.unwrap_or_default();
        let body = html! {
            (verdict::heading(ranker))
            (verdict::section(metrics, &basis, flattered, findings.is_by_kappa))
            @if let Some((entries, skipped)) = self.rivals { (rivals::section(entries, skipped, metrics)) }
            (inference::section(ranker))
            div.pair[metrics.labels.len() <= 8 && metrics.labels.iter().all(|label| label.chars().count() <= 6)] {
                (confusion::section(metrics, Some(&metrics.confusion_cost)))
                (rank_costs::section(&findings))
            }
            (ranks::section(metrics))
            (referral::section(&findings))
            (scores::section(&findings, ranker, predictions.counts_yeses()))
            (calibration::section(&findings))
            (bound::section(metrics, margin_curve, !predictions.counts_yeses(), flattered))
            @if let Some(influence) = &influence { (columns::section(influence, ranker.scale())) }
            (rows::section(&findings, influence.as_ref().filter(|_| self.show_cells), self)?)
            (verdict::model(ranker))
        };
        Ok(document(ranker, &body))
    }
}

/// The short form, from the ranker alone, as a document.
pub fn short_document(ranker: &Ranker) -> String {
    document(ranker, &short_body(ranker))
}

/// The short form as a fragment for a notebook, whose styles touch nothing around it.
pub fn short_fragment(ranker: &Ranker) -> String {
    text(html! { style { (STYLE) } div.ordrank.short { (short_body(ranker)) } })
}

/// The tables of a cumulative link model, as such a fragment.
pub fn inference_fragment(tables: &ordrank::Inference) -> String {
    text(html! { style { (STYLE) } div.ordrank.short { (inference::tables(tables)) } })
}

fn short_body(ranker: &Ranker) -> Markup {
    let cost = words::cost(ranker.cost(), !ranker.cost_columns().is_empty());
    html! {
        (verdict::heading(ranker))
        @if let Some(metrics) = ranker.held_out() {
            (verdict::section(metrics, &format!("Judged on {}, by {cost}.", counted(metrics.rows, "held-out row")), false, ranker.cost().is_kappa() && ranker.cost_columns().is_empty()))
            (confusion::section(metrics, confusion::paid_under(ranker, metrics).as_deref()))
            (ranks::section(metrics))
        } @else {
            p { "One plain fit: no rows were held out, so there is no estimate of the cost." }
        }
        (inference::section(ranker))
        details { summary { "The model" } (verdict::facts(ranker)) }
    }
}

fn document(ranker: &Ranker, body: &Markup) -> String {
    text(html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (ranker.target()) " · ordrank report" }
                style { (STYLE) }
            }
            body.ordrank.page { main { (body) } }
        }
    })
}

/// Markup is escaped as it is built. This takes out what could steer a terminal, or turn the text around.
fn text(markup: Markup) -> String {
    markup.into_string().replace(['\r', '\t'], " ").replace(|c| c != '\n' && is_control(c), "\u{fffd}") + "\n"
}

#[cfg(test)]
mod tests {
    use ordrank::{Column, Table, Trainer};

    use super::*;

    #[test]
    fn the_short_form_needs_only_the_ranker_and_escapes_its_text() {
        let table = Table::dense((0..40).map(f64::from).collect::<Vec<_>>(), 1).unwrap();
        let labels = (0..40).map(|row| f64::from(row > 19 || row == 3)).collect::<Vec<_>>();
        let data = Dataset::new(table, Column::numbers("<i>\u{1b}", labels), None).unwrap();
        let ranker = Trainer::new("logistic").unwrap().fit(&data, &Context::default()).unwrap();
        let html = short_fragment(&ranker);
        assert!(html.contains("Predicting “&lt;i&gt;\u{fffd}") && html.contains("% of the cost"), "{html}");
        assert!(html.contains(&format!("<b>{:.3}</b>", ranker.held_out().unwrap().cost)));
    }
}
