//! The scale: the user's labels, lowest first, and the ranks that they stand for.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::message::listing;
use crate::spelling::{fold, parse_number, same_number};
use crate::{Error, Message, Result};

/// The most ranks that a scale may have.
pub const MAX_RANKS: usize = 1000;

/// The labels of the ranks, lowest first. Ranks are numbered from 0, and neighbours are always one step apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Scale {
    labels: Vec<String>,
}

impl Scale {
    /// A scale of these labels, lowest first.
    pub fn new(labels: impl IntoIterator<Item: ToString>) -> Result<Self> {
        let labels: Vec<String> = labels.into_iter().take(MAX_RANKS + 1).map(|label| label.to_string()).collect();
        let mut seen = HashSet::new();
        let problem = if labels.len() < 2 {
            format!(
                " needs at least two labels, but has {}",
                if labels.is_empty() { "none".to_owned() } else { listing(&labels) }
            )
        } else if labels.len() > MAX_RANKS {
            format!(" may have at most {MAX_RANKS} labels; bin the target into fewer ranks")
        } else if labels.iter().any(|label| label.trim().is_empty()) {
            " has an empty label; an empty cell is always a missing one".to_owned()
        } else if let Some(twice) = labels.iter().find(|label| !seen.insert(*label)) {
            format!(" has the label {twice:?} twice")
        } else {
            return Ok(Self { labels });
        };
        Err(Error::input(Message::new("").setting("order").text(problem)))
    }

    /// The labels, lowest first.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The number of ranks, K.
    pub fn ranks(&self) -> usize {
        self.labels.len()
    }

    /// The rank of a label. Case, outer spaces and the spelling of a number matter only where the scale itself
    /// tells two labels apart by them.
    pub fn rank_of(&self, label: &str) -> Option<usize> {
        let only = |matches: &dyn Fn(&str) -> bool| {
            let mut ranks = (0..self.ranks()).filter(|&rank| matches(&self.labels[rank]));
            ranks.next().filter(|_| ranks.next().is_none())
        };
        let (folded, number) = (fold(label), parse_number(label));
        only(&|known| known == label)
            .or_else(|| only(&|known| known.trim() == label.trim()))
            .or_else(|| only(&|known| fold(known) == folded))
            .or_else(|| only(&|known| number.zip(parse_number(known)).is_some_and(|(a, b)| same_number(a, b))))
    }

    /// The value of each label, if all are numbers.
    pub(crate) fn numbers(&self) -> Option<Vec<f64>> {
        self.labels.iter().map(|label| parse_number(label)).collect()
    }

    /// Where each label lies, in steps, when those outside `core` are numbers beyond the ends of a model's scale.
    /// They are measured in the step at that end, and lie at least one step apart.
    pub(crate) fn positions_around(&self, core: std::ops::Range<usize>) -> Vec<f64> {
        let mut positions: Vec<f64> = (0..self.ranks()).map(|rank| rank as f64).collect();
        let Some(numbers) = self.numbers() else { return positions };
        let gap = |k: usize| (numbers[k + 1] - numbers[k]).abs();
        let steps = |k: usize, end: usize| (gap(k) / gap(end)).round().clamp(1.0, 1e9);
        for k in (0..core.start).rev() {
            positions[k] = positions[k + 1] - steps(k, core.start);
        }
        for k in core.end - 1..self.ranks() - 1 {
            positions[k + 1] = positions[k] + steps(k, core.end - 2);
        }
        positions
    }

    /// The name of cut `k`, by the labels on either side.
    pub(crate) fn cut_name(&self, k: usize) -> String {
        format!("{} | {}", self.labels[k], self.labels[k + 1])
    }
}

impl TryFrom<Vec<String>> for Scale {
    type Error = Error;

    fn try_from(labels: Vec<String>) -> Result<Self> {
        Self::new(labels)
    }
}

impl From<Scale> for Vec<String> {
    fn from(scale: Scale) -> Self {
        scale.labels
    }
}

/// The size of a step, if the labels are evenly spaced numbers. It is negative if they fall.
pub fn even_step(labels: &[String]) -> Option<f64> {
    let numbers: Vec<f64> = labels.iter().map(|label| parse_number(label)).collect::<Option<_>>()?;
    let step = (numbers.last()? - numbers[0]) / (numbers.len() - 1) as f64;
    let even = numbers.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() <= 1e-9 * step.abs());
    (even && step.is_normal()).then_some(step)
}
