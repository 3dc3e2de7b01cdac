//! The options that say how a saved model decides, for `predict`, `evaluate` and `export`.

use std::path::Path;

use ordrank::{Coverage, Policy};

use super::Reading;
use super::cost::CostOption;
use crate::failure::{Failure, Result};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Deciding {
    /// Decide for this cost, without training again: absolute, squared, classification, kappa, under=5,over=1, or a
    /// file with a matrix by label [default: as the model was trained to]
    #[arg(long, help_heading = "Deciding")]
    cost: Option<CostOption>,
    /// Catch this share of the rows of the lowest or the highest label, while flagging the fewest: severe=0.8
    #[arg(long, value_name = "LABEL=SHARE", value_parser = target, allow_hyphen_values = true, help_heading = "Deciding")]
    recall: Vec<(String, f64)>,
    /// Give ranges of labels that cover the truth at this rate, such as 0.9
    #[arg(long, value_name = "LEVEL", help_heading = "Deciding")]
    interval: Option<f64>,
    /// Whether ranges cover at that rate over all rows, or among the rows of each rank [default: overall]
    #[arg(long, value_name = "WHICH", value_parser = ["overall", "rank"], help_heading = "Deciding")]
    coverage: Option<String>,
}

impl Deciding {
    /// The file of the cost matrix, if there is one.
    pub fn file(&self) -> Option<&Path> {
        self.cost.as_ref().and_then(CostOption::file)
    }

    pub fn asks_for_intervals(&self) -> bool {
        self.interval.is_some() || self.coverage.is_some()
    }

    pub fn policy(&self, reading: &Reading, session: &Session) -> Result<Policy> {
        let mut policy = match &self.recall[..] {
            [] => Policy::default(),
            [(label, recall)] => Policy::default().recall(label, *recall),
            _ => {
                return Err(Failure::new(
                    "--recall takes one label, since a row cannot be flagged for two; run once for each, \
                     or cover every rank with --coverage rank",
                ));
            }
        };
        if let Some(cost) = &self.cost {
            policy = policy.cost(cost.read(reading, session)?);
        }
        if self.asks_for_intervals() {
            let level = self.interval.unwrap_or(policy.interval().0);
            policy =
                policy.level(level).coverage(self.coverage.as_deref().map_or(Ok(Coverage::default()), str::parse)?);
        }
        Ok(policy)
    }
}

/// A label may have an equals sign of its own, as in `>=65`.
fn target(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(label, share)| Some((label.to_owned(), share.trim().parse().ok()?)));
    parsed.ok_or("write it as LABEL=SHARE, such as severe=0.8")
}
