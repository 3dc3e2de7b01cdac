//! The questions at a node: some rows, perhaps in part, and a range of cuts.

use std::ops::{Add, AddAssign, Range, Sub};

use super::model::{Test, divide};
use crate::Extended;
use crate::extended::profiles::{Profile, profiles};

/// A part of a row that is smaller than this is dropped, or missing values would reach every node of the tree.
const LEAST_SHARE: f64 = 1e-4;

/// The weight of questions with each answer, in cases.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub yes: f64,
    pub no: f64,
}

impl Counts {
    pub(super) fn total(self) -> f64 {
        self.yes + self.no
    }

    /// What a leaf would get wrong.
    pub(super) fn errors(self) -> f64 {
        self.yes.min(self.no)
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { yes: self.yes + other.yes, no: self.no + other.no }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Counts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { yes: self.yes - other.yes, no: self.no - other.no }
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}

/// A row, or the share of it that missing values have sent this way.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub row: u32,
    pub share: f64,
}

impl Part {
    pub(super) fn times(self, share: f64) -> Option<Self> {
        Some(Self { share: self.share * share, ..self }).filter(|part| part.share >= LEAST_SHARE)
    }
}

#[derive(Clone)]
pub(super) struct Cases {
    pub parts: Vec<Part>,
    pub cuts: Range<usize>,
}

/// The weights of all questions, summed so that any range of cuts takes one subtraction.
pub(super) struct Questions<'a> {
    pub examples: Extended<'a>,
    /// Of all the rows.
    pub weight: f64,
    profiles: Vec<Profile<'a>>,
    /// Each row's profile, and its weight in cases for each unit of cost.
    rows: Vec<(u32, f64)>,
    /// For each profile, the sums of its first 0, 1, … K−1 steps.
    sums: Vec<f64>,
}

impl<'a> Questions<'a> {
    /// A weight of one is so many `cases`.
    pub(super) fn new(examples: &Extended<'a>, cases: f64) -> Self {
        let ((profiles, profile_of), unit) = (profiles(examples), examples.least_step() / cases);
        let rows = profile_of.into_iter().enumerate().map(|(row, at)| (at, examples.weight(row) / unit)).collect();
        let mut sums = Vec::with_capacity(profiles.len() * (examples.cuts() + 1));
        for profile in &profiles {
            sums.push(0.0);
            profile.steps.iter().for_each(|step| sums.push(sums[sums.len() - 1] + step));
        }
        let weight = examples.total_weight();
        Self { examples: *examples, weight, profiles, rows, sums }
    }

    pub(super) fn all(&self) -> Cases {
        let parts = (0..self.rows.len() as u32).map(|row| Part { row, share: 1.0 }).collect();
        Cases { parts, cuts: 0..self.examples.cuts() }
    }

    #[inline]
    pub(super) fn counts(&self, part: Part, cuts: &Range<usize>) -> Counts {
        let (profile, weight) = self.rows[part.row as usize];
        let sums = &self.sums[profile as usize * (self.examples.cuts() + 1)..];
        let turn = sums[self.profiles[profile as usize].rank.max(cuts.start).min(cuts.end)];
        let weight = weight * part.share;
        Counts { yes: weight * (turn - sums[cuts.start]), no: weight * (sums[cuts.end] - turn) }
    }

    pub(super) fn total(&self, cases: &Cases) -> Counts {
        cases.parts.iter().map(|&part| self.counts(part, &cases.cuts)).sum()
    }

    /// The counts at each cut of the range.
    pub(super) fn by_cut(&self, cases: &Cases) -> Vec<Counts> {
        let mut counts = vec![Counts::default(); cases.cuts.len()];
        for part in &cases.parts {
            let (profile, weight) = self.rows[part.row as usize];
            let Profile { rank, steps } = self.profiles[profile as usize];
            for (k, counts) in cases.cuts.clone().zip(&mut counts) {
                *(if rank > k { &mut counts.yes } else { &mut counts.no }) += weight * part.share * steps[k];
            }
        }
        counts
    }

    /// Sends cases down the branches of a test.
    pub(super) fn route(&self, cases: &Cases, test: &Test) -> Routes {
        let (mut own, mut shared) = (vec![Vec::new(); test.branches()], Vec::new());
        let mut weights = vec![0.0; test.branches()];
        let places = cases.parts.iter().map(|&part| {
            let branch = test.branch(self.examples.features().row(part.row as usize));
            branch.inspect(|&branch| weights[branch] += self.counts(part, &cases.cuts).total());
            let list: &mut Vec<Part> = branch.map_or(&mut shared, |branch| &mut own[branch]);
            list.push(part);
            (branch.unwrap_or(weights.len()) as u32, list.len() as u32 - 1)
        });
        let places = places.collect();
        let cut = if let Test::Cut(k) = test { Some(*k) } else { None };
        Routes { own, shared, weights, places, cuts: cases.cuts.clone(), cut }
    }
}

/// Cases on their way down a test. Those that take every branch are kept once, and join a branch when its turn comes.
pub(super) struct Routes {
    pub own: Vec<Vec<Part>>,
    pub shared: Vec<Part>,
    /// By which the shared cases are divided: the weight of each branch's own.
    pub weights: Vec<f64>,
    /// For each part that came in, its list (the shared one is last) and its position there.
    pub places: Vec<(u32, u32)>,
    cuts: Range<usize>,
    cut: Option<usize>,
}

impl Routes {
    /// The cases of a branch. `moved` learns the position of each shared part among them, unless it is dropped.
    pub(super) fn branch(&self, branch: usize, questions: &Questions<'_>, mut moved: impl FnMut(Option<u32>)) -> Cases {
        let (cuts, share) = match self.cut {
            Some(k) => (divide(&self.cuts, k)[branch].clone(), 1.0),
            None if self.shared.is_empty() => (self.cuts.clone(), 0.0),
            None => (self.cuts.clone(), self.weights[branch] / self.weights.iter().sum::<f64>()),
        };
        let mut parts = self.own[branch].clone();
        for part in &self.shared {
            let part = part.times(share).filter(|&part| questions.counts(part, &cuts).total() > 0.0);
            moved(part.map(|_| parts.len() as u32));
            parts.extend(part);
        }
        Cases { parts, cuts }
    }

    /// All the cases that a branch does not get.
    pub(super) fn beside(&self, branch: usize, questions: &Questions<'_>) -> Cases {
        if self.cut.is_some() {
            return self.branch(1 - branch, questions, |_| ());
        }
        let share = 1.0 - self.weights[branch] / self.weights.iter().sum::<f64>();
        let others = self.own.iter().enumerate().filter(|&(at, _)| at != branch).flat_map(|(_, parts)| parts).copied();
        Cases {
            parts: others.chain(self.shared.iter().filter_map(|part| part.times(share))).collect(),
            cuts: self.cuts.clone(),
        }
    }
}
