//! The bars behind a recall and behind coverage for every rank, and what is said where a rank has too few rows for one.

use std::ops::RangeInclusive;

use crate::message::{counted, listing};
use crate::spelling::spell_number;
use crate::validation::{ByRank, Calibration, OUT_OF_REACH};
use crate::{Context, Error, Message, Result, Scale};

/// A rate is called unsure if it may well fall short by more than this.
const TOLERATED_SHORTFALL: f64 = 0.1;

/// An end rank that is predicted exactly where its probability reaches a bar.
#[derive(Clone, Debug)]
pub(super) struct Flag {
    pub rank: usize,
    pub bar: f64,
    /// What is left for the other rows.
    pub others: RangeInclusive<usize>,
}

impl Flag {
    pub(super) fn new(
        (label, recall): (&str, f64),
        scale: &Scale,
        (calibration, table): (&Calibration, &ByRank),
        cx: &Context,
    ) -> Result<Self> {
        let refuse = |problem: String| Err(Error::input(Message::new("").setting("recall").text(problem)));
        if !(recall > 0.0 && recall <= ByRank::HIGHEST_RATE) {
            return refuse(format!(" must be above 0 and at most {}, such as 0.8, not {recall}", ByRank::HIGHEST_RATE));
        }
        let Some(rank) = scale.rank_of(label) else {
            return refuse(format!(" names {label:?}, which is not on the scale {}", listing(scale.labels())));
        };
        // A declared scale may run on beyond the ranks that have rows.
        let seen = || (0..scale.ranks()).filter(|&rank| calibration.has_seen(rank));
        let [lowest, highest] = [seen().next().unwrap_or(0), seen().next_back().unwrap_or(0)];
        let others = match rank {
            _ if rank <= lowest && rank + 1 < scale.ranks() => rank + 1..=scale.ranks() - 1,
            _ if rank >= highest => 0..=rank - 1,
            _ => {
                let [lowest, highest] = [lowest, highest].map(|rank| &scale.labels()[rank]);
                return refuse(format!(
                    " is for an end of the scale, {lowest:?} or {highest:?}, not for {label:?}; \
                     to favour a rank between them, decide by a cost matrix"
                ));
            }
        };
        let (observations, fewest) = (table.observations(rank), ByRank::fewest_for(recall));
        let evidence = format!("the label {label:?} had {} held out", spell(observations));
        if observations < fewest {
            return Err(Error::input(format!(
                "{evidence}, too few to promise a recall of {recall}, which needs {}; \
                 gather more rows of it, merge it with its neighbour, or ask for less",
                fewest.ceil()
            )));
        }
        if let Some(low) = unsure(recall, observations) {
            cx.note(format!("{evidence}, too few to be sure of a recall of {recall}; it may be as low as {low:.2}"));
        }
        Ok(Self { rank, bar: table.bar(rank, recall), others })
    }
}

/// The bar of each rank at which its own rows are covered at the `level`.
pub(super) fn bars_by_rank((calibration, table): (&Calibration, &ByRank), level: f64) -> Result<Vec<f64>> {
    if level > ByRank::HIGHEST_RATE {
        let problem = format!(" has levels up to {}, not {level}", ByRank::HIGHEST_RATE);
        return Err(Error::input(Message::new("").setting_to("coverage", ["rank"]).text(problem)));
    }
    let bar = |rank| if calibration.has_seen(rank) { table.bar(rank, level) } else { OUT_OF_REACH };
    Ok((0..calibration.ranks()).map(bar).collect())
}

/// Names the ranks for which those bars promise little.
pub(super) fn note_rare_ranks((calibration, table): (&Calibration, &ByRank), scale: &Scale, level: f64, cx: &Context) {
    let (fewest, mut unseen, mut too_few, mut few) = (ByRank::fewest_for(level), Vec::new(), Vec::new(), Vec::new());
    let mut lowest = level;
    for (rank, label) in scale.labels().iter().enumerate() {
        if !calibration.has_seen(rank) {
            unseen.push(label);
        } else if table.observations(rank) < fewest {
            too_few.push(label);
        } else if let Some(low) = unsure(level, table.observations(rank)) {
            few.push(label);
            lowest = lowest.min(low);
        }
    }
    if !unseen.is_empty() {
        cx.note(format!("training had no rows of {}, so no coverage can be promised there", listing(unseen)));
    }
    if !too_few.is_empty() {
        cx.note(format!(
            "too few rows of {} were held out to promise a coverage of {level}, which needs {}, so every interval \
             reaches there; gather more rows, or merge such a rank with its neighbour",
            listing(too_few),
            spell(fewest.ceil())
        ));
    }
    if !few.is_empty() {
        cx.note(format!(
            "too few rows of {} were held out to be sure of a coverage of {level}; it may be as low as {lowest:.2}",
            listing(few)
        ));
    }
}

/// The rate is met on average over training sets. This is what about one in twenty of them falls below, if that is far
/// below.
fn unsure(rate: f64, observations: f64) -> Option<f64> {
    let shortfall = 1.645 * (rate * (1.0 - rate) / (observations + 2.0)).sqrt();
    (shortfall > TOLERATED_SHORTFALL).then(|| (rate - shortfall).max(0.0))
}

fn spell(observations: f64) -> String {
    match observations.fract() {
        0.0 => counted(observations as usize, "independent observation"),
        _ => format!("the worth of {} independent observations", spell_number((observations * 10.0).floor() / 10.0)),
    }
}
