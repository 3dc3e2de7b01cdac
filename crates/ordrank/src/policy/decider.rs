//! A policy, checked against a model and ready for its rows.

use super::Policy;
use super::promises::{self, Flag};
use crate::cost::Vectors;
use crate::model::needs_folds;
use crate::validation::{ByRank, Calibration, Kappa};
use crate::{Context, Coverage, Error, Result, Rule, Scale};

#[derive(Clone, Debug)]
pub(crate) struct Decider<'a> {
    pub policy: Policy,
    pub calibration: Option<&'a Calibration>,
    pub(super) basis: Basis<'a>,
    pub(super) flag: Option<Flag>,
}

/// What decides, unless a recall does.
#[derive(Clone, Debug)]
pub(super) enum Basis<'a> {
    Count,
    LeastCost(Vectors),
    Kappa(&'a Kappa),
}

/// A row's range holds its prediction, and every rank whose probability reaches its bar.
pub(crate) struct Bars {
    pub(super) of_ranks: Vec<f64>,
    /// Whether it holds the count of the yeses too, from which the held-out ranges grew.
    pub(super) holds_count: bool,
}

impl<'a> Decider<'a> {
    /// How a model decides by itself.
    pub(crate) fn own(calibration: Option<&'a Calibration>, is_for_kappa: bool) -> Self {
        let kappa = calibration.filter(|_| is_for_kappa).and_then(|calibration| calibration.kappa.as_ref());
        let costs = calibration.and_then(|calibration| calibration.own.as_ref()?.costs());
        let basis = kappa.map(Basis::Kappa).or(costs.map(Basis::LeastCost)).unwrap_or(Basis::Count);
        Self { policy: Policy::default(), calibration, basis, flag: None }
    }

    /// From the model's [`own`](Self::own). It refuses what the model cannot give, and notes what it can hardly promise.
    pub(crate) fn following(mut self, policy: &Policy, scale: &Scale, cx: &Context) -> Result<Self> {
        self.policy = policy.clone();
        match policy.given_cost() {
            Some(cost) if cost.is_kappa() => self.basis = Basis::Kappa(self.kappa()?),
            Some(cost) => {
                self.basis = Basis::LeastCost(cost.vectors(scale)?);
                self.probabilities()?;
            }
            None => {}
        }
        if let Some(target) = policy.given_recall() {
            self.flag = Some(Flag::new(target, scale, self.by_rank("a recall")?, cx)?);
        }
        let (level, coverage) = policy.interval();
        if policy.level.is_some() || coverage != Coverage::Overall {
            self.bars(level, coverage)?;
        }
        if coverage == Coverage::Rank {
            promises::note_rare_ranks(self.by_rank("coverage for every rank")?, scale, level, cx);
        }
        Ok(self)
    }

    /// Whether it only counts the yeses, and so needs no probabilities.
    pub(crate) fn counts(&self) -> bool {
        matches!(self.basis, Basis::Count) && self.flag.is_none()
    }

    pub(crate) fn decide(&self, margins: &[f64], probabilities: &[f64]) -> usize {
        let among = match &self.flag {
            Some(flag) if probabilities[flag.rank] >= flag.bar => return flag.rank,
            Some(flag) => flag.others.clone(),
            None => 0..=margins.len(),
        };
        match &self.basis {
            Basis::Count => Rule::Count.decode(margins).clamp(*among.start(), *among.end()),
            Basis::Kappa(kappa) => kappa.decide(probabilities).clamp(*among.start(), *among.end()),
            Basis::LeastCost(costs) => costs.decide(probabilities, among),
        }
    }

    /// The bars of its intervals at a `level`.
    pub(crate) fn bars(&self, level: f64, coverage: Coverage) -> Result<Bars> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::input(format!(
                "the level of an interval must lie between 0 and 1, such as 0.9, not {level}"
            )));
        }
        let of_ranks = match coverage {
            Coverage::Overall => {
                let (calibration, table) = self.table("an interval", |own| own.intervals.as_ref())?;
                vec![table.bar(level); calibration.ranks()]
            }
            Coverage::Rank => promises::bars_by_rank(self.by_rank("coverage for every rank")?, level)?,
        };
        Ok(Bars { of_ranks, holds_count: coverage == Coverage::Overall })
    }

    /// What gives the probabilities.
    pub(crate) fn probabilities(&self) -> Result<&'a Calibration> {
        self.calibration.ok_or_else(|| needs_folds("with this learner and cost, a probability"))
    }

    pub(crate) fn kappa(&self) -> Result<&'a Kappa> {
        Ok(self.table("deciding for kappa", |own| own.kappa.as_ref())?.1)
    }

    fn by_rank(&self, work: &str) -> Result<(&'a Calibration, &'a ByRank)> {
        self.table(work, |own| own.by_rank.as_ref())
    }

    /// One of the tables that held-out rows give, which `work` needs.
    fn table<T>(&self, work: &str, of: fn(&Calibration) -> Option<&T>) -> Result<(&'a Calibration, &'a T)> {
        match self.calibration.map(|calibration| (calibration, of(calibration))) {
            Some((calibration, Some(table))) => Ok((calibration, table)),
            Some((calibration, None)) if calibration.intervals.is_some() => Err(Error::input(format!(
                "{work} needs a new fit, since this model was saved by an earlier version; train it again"
            ))),
            _ => Err(needs_folds(work)),
        }
    }
}

impl Bars {
    /// The lowest and the highest rank of one row's range.
    pub(crate) fn range(&self, margins: &[f64], probabilities: &[f64], prediction: usize) -> [usize; 2] {
        let reached = (0..probabilities.len()).filter(|&rank| probabilities[rank] >= self.of_ranks[rank]);
        let held = reached.chain(self.holds_count.then(|| Rule::Count.decode(margins)));
        held.fold([prediction; 2], |[lower, upper], rank| [lower.min(rank), upper.max(rank)])
    }
}
