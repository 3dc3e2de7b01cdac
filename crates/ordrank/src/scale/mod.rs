//! The scale: the user's labels, lowest first, and the ranks that they stand for.

pub(crate) mod bands;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::message::listing;
use crate::spelling::{fold, parse_number, same_number};
use crate::{Error, Message, Result};

/// The most ranks that a scale may have.
pub const MAX_RANKS: usize = 1000;

/// The labels of the ranks, lowest first. Ranks are numbered from 0, and neighbours are always one step apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Scale {
    labels: Vec<String>,
    is_ordered: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    Ordered(Vec<String>),
    Unordered { unordered: Vec<String> },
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
            return Ok(Self { labels, is_ordered: true });
        };
        Err(Error::input(Message::new("").setting("order").text(problem)))
    }

    /// Two labels of which nobody has said which is the lower.
    pub(crate) fn unordered(labels: Vec<String>) -> Result<Self> {
        Ok(Self { is_ordered: false, ..Self::new(labels)? })
    }

    /// Whether the order means anything. That of two words without a declared order does not.
    pub fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    /// Refuses `what`, which tells too low from too high, unless the order means something.
    pub(crate) fn require_order(&self, what: &str) -> Result<()> {
        if self.is_ordered {
            return Ok(());
        }
        let problem = format!("{what} needs to know which label is the lower; train with them, lowest first, in ");
        Err(Error::input(Message::new(problem).setting_to("order", &self.labels)))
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

    /// Where each label lies, in steps of a model's scale, whose labels have the rising ranks `known` on this one.
    ///
    /// A number between two of those lies in proportion. Numbers beyond an end are measured in the step at that end,
    /// and lie at least one step apart.
    pub(crate) fn positions_around(&self, known: &[usize]) -> Vec<f64> {
        let mut positions: Vec<f64> = (0..self.ranks()).map(|rank| rank as f64).collect();
        let Some(numbers) = self.numbers().filter(|_| known.len() < self.ranks()) else { return positions };
        let gap = |from: usize, to: usize| (numbers[to] - numbers[from]).abs();
        for (step, pair) in known.windows(2).enumerate() {
            (pair[0]..=pair[1]).for_each(|k| positions[k] = step as f64 + gap(pair[0], k) / gap(pair[0], pair[1]));
        }
        let steps = |k: usize, end: &[usize]| (gap(k, k + 1) / gap(end[0], end[1])).round().clamp(1.0, 1e9);
        for k in (0..known[0]).rev() {
            positions[k] = positions[k + 1] - steps(k, known);
        }
        for k in known[known.len() - 1]..self.ranks() - 1 {
            positions[k + 1] = positions[k] + steps(k, &known[known.len() - 2..]);
        }
        positions
    }

    /// The name of cut `k`, by the labels on either side.
    pub(crate) fn cut_name(&self, k: usize) -> String {
        format!("{} | {}", self.labels[k], self.labels[k + 1])
    }
}

impl PartialEq for Scale {
    fn eq(&self, other: &Self) -> bool {
        self.labels == other.labels
    }
}

impl TryFrom<Saved> for Scale {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        match saved {
            Saved::Ordered(labels) => Self::new(labels),
            Saved::Unordered { unordered } => Self::unordered(unordered),
        }
    }
}

impl From<Scale> for Saved {
    fn from(scale: Scale) -> Self {
        if scale.is_ordered { Self::Ordered(scale.labels) } else { Self::Unordered { unordered: scale.labels } }
    }
}

/// The size of a step, if the labels are evenly spaced numbers. It is negative if they fall.
pub fn even_step(labels: &[String]) -> Option<f64> {
    let numbers: Vec<f64> = labels.iter().map(|label| parse_number(label)).collect::<Option<_>>()?;
    let step = (numbers.last()? - numbers[0]) / (numbers.len() - 1) as f64;
    let even = numbers.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() <= 1e-9 * step.abs());
    (even && step.is_normal()).then_some(step)
}
