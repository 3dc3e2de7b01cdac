//! Learns from out-of-fold margins which setting of each member to take, and how much it counts.
//!
//! The blend is g = Σ share · slope · margin. A slope turns a member's margins into log-odds, and the shares
//! minimise the logistic loss of the blend, shrunk toward equal.

use std::ops::Range;

use rayon::prelude::*;

use crate::model::{Fold, held_out_rows};
use crate::numeric::{minimise, solve_positive_definite, spread};

/// How firmly the shares are held to equal, in units of the log-likelihood.
const SHRINKAGE: f64 = 60.0;
/// The ratio of losses beyond which a member no longer counts as an equal.
const FAR_BEHIND: f64 = 1.25;
/// A member with a smaller part of the whole is not worth its time at prediction.
const LEAST_SHARE: f64 = 0.05;
/// More questions than this make the shares no better.
const ENOUGH_QUESTIONS: usize = 150_000;
/// The held-out rows are split into this many parts, each judged by shares that were learned on the others.
const PARTS: usize = 5;

/// One member of a blend.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub member: usize,
    pub setting: usize,
    pub share: f64,
    pub slope: f64,
}

/// A sample of the held-out questions, and what each setting of each member said to them.
pub(super) struct Evidence {
    /// The held-out rows of each part.
    pub parts: Vec<Range<usize>>,
    /// The questions of each part.
    questions: Vec<Range<usize>>,
    weights: Vec<f64>,
    members: Vec<Vec<Setting>>,
}

struct Setting {
    slope: f64,
    /// The log-odds of the right answer to each question.
    log_odds: Vec<f64>,
    /// The logistic loss on each part.
    losses: Vec<f64>,
}

impl Evidence {
    /// `margins` has the out-of-fold margins of each setting of each member.
    pub(super) fn new(folds: &[Fold<'_>], margins: &[Vec<&[f64]>]) -> Self {
        let (rows, cuts) = (held_out_rows(folds).collect::<Vec<_>>(), folds[0].held_out.cuts());
        // Whole folds, where there are several, so that a group of rows never judges its own shares.
        let ends: Vec<usize> = match folds.len() {
            1 => (0..=PARTS).map(|part| part * rows.len() / PARTS).collect(),
            count => (0..=PARTS)
                .map(|part| folds[..part * count / PARTS].iter().map(|fold| fold.held_out.rows()).sum())
                .collect(),
        };
        let parts: Vec<Range<usize>> = ends.windows(2).map(|ends| ends[0]..ends[1]).collect();

        let (mut places, mut signs, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        // On a long scale, neighbouring questions say much the same, so one stands for several.
        let kept = rows.len().min((ENOUGH_QUESTIONS / cuts).max(2000));
        let stride = (kept * cuts).div_ceil(ENOUGH_QUESTIONS);
        for (turn, at) in spread(kept, rows.len()).enumerate() {
            let questions = rows[at].0.questions(rows[at].1).skip(turn % stride).step_by(stride);
            for question in questions.filter(|question| question.weight > 0.0) {
                places.push(at * cuts + question.k);
                signs.push(if question.above { 1.0 } else { -1.0 });
                weights.push(question.weight);
            }
        }
        // The questions beside a row's rank carry its evidence, so theirs is the unit of weight.
        let beside = |&(examples, row): &(&crate::Extended<'_>, usize)| {
            let (steps, rank) = (examples.steps(row), examples.rank(row));
            examples.weight(row) * steps[rank.saturating_sub(1)].midpoint(steps[rank.min(cuts - 1)])
        };
        let unit = rows.iter().map(beside).sum::<f64>() / rows.len() as f64;
        let unit = unit.max(weights.iter().sum::<f64>() / weights.len().max(1) as f64 / 2.0).max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight *= stride as f64 / unit);

        let question = |row: usize| places.partition_point(|&place| place < row * cuts);
        let questions = parts.iter().map(|part| question(part.start)..question(part.end)).collect();
        let mut evidence = Self { parts, questions, weights, members: Vec::new() };
        let setting = |margins: &&[f64]| {
            evidence.setting(places.iter().zip(&signs).map(|(&place, sign)| sign * margins[place]).collect())
        };
        evidence.members = margins.par_iter().map(|settings| settings.par_iter().map(setting).collect()).collect();
        evidence
    }

    fn setting(&self, mut log_odds: Vec<f64>) -> Setting {
        let slope = self.fit(&[&log_odds], &self.questions, 1.0, &[1.0])[0].max(0.05);
        log_odds.iter_mut().for_each(|margin| *margin *= slope);
        let loss = |part: &Range<usize>| self.expand(&[&log_odds], std::slice::from_ref(part), &[1.0]).0;
        Setting { slope, losses: self.questions.iter().map(loss).collect(), log_odds }
    }

    /// The best blend on every part but `unseen`.
    pub(super) fn blend(&self, unseen: Option<usize>) -> Vec<Choice> {
        let seen = || (0..self.parts.len()).filter(move |&part| Some(part) != unseen);
        let questions: Vec<Range<usize>> = seen().map(|part| self.questions[part].clone()).collect();
        let loss = |setting: &Setting| seen().map(|part| setting.losses[part]).sum::<f64>();
        let best_setting = |(member, settings): (usize, &Vec<Setting>)| {
            let setting = crate::cost::least(&settings.iter().map(loss).collect::<Vec<_>>());
            Choice { member, setting, share: 1.0 / self.members.len() as f64, slope: settings[setting].slope }
        };
        let mut choices: Vec<Choice> = self.members.iter().enumerate().map(best_setting).collect();
        loop {
            let settings = || choices.iter().map(|choice| &self.members[choice.member][choice.setting]);
            // A member that is far behind the best must earn its share; the others start from equal ones.
            let far_behind = FAR_BEHIND * settings().map(loss).fold(f64::INFINITY, f64::min) + 10.0;
            let keeps_up: Vec<f64> = settings().map(|setting| f64::from(loss(setting) <= far_behind)).collect();
            let prior: Vec<f64> = keeps_up.iter().map(|one| one / keeps_up.iter().sum::<f64>().max(1.0)).collect();
            let log_odds: Vec<&[f64]> = settings().map(|setting| &setting.log_odds[..]).collect();
            let shares = self.fit(&log_odds, &questions, SHRINKAGE, &prior);
            choices.iter_mut().zip(&shares).for_each(|(choice, share)| choice.share = share.max(1e-6));
            let total: f64 = choices.iter().map(|choice| choice.share).sum();
            if choices.extract_if(.., |choice| choice.share < LEAST_SHARE * total).count() == 0 {
                return choices;
            }
        }
    }

    /// The factors, none negative, that minimise the logistic loss and a pull toward `prior`.
    fn fit(&self, log_odds: &[&[f64]], questions: &[Range<usize>], firmness: f64, prior: &[f64]) -> Vec<f64> {
        let count = prior.len();
        minimise(prior.to_vec(), 0..count, |shares| {
            let (mut loss, mut gradient, mut hessian) = self.expand(log_odds, questions, shares);
            for (i, share) in shares.iter().enumerate() {
                loss += 0.5 * firmness * (share - prior[i]).powi(2);
                gradient[i] += firmness * (share - prior[i]);
                // A share that presses against zero stays there.
                hessian[i * count + i] += if *share <= 0.0 && gradient[i] > 0.0 { 1e30 } else { firmness };
            }
            (loss, if solve_positive_definite(&mut hessian, &mut gradient) { gradient } else { vec![0.0; count] })
        })
    }

    /// The logistic loss of a blend, its gradient, and the lower triangle of its Hessian.
    fn expand(&self, log_odds: &[&[f64]], questions: &[Range<usize>], shares: &[f64]) -> (f64, Vec<f64>, Vec<f64>) {
        let count = shares.len();
        let (mut loss, mut gradient, mut hessian) = (0.0, vec![0.0; count], vec![0.0; count * count]);
        for question in questions.iter().cloned().flatten() {
            let blended: f64 = log_odds.iter().zip(shares).map(|(member, share)| share * member[question]).sum();
            // Most questions lie far from a row's rank, where the answer is sure and teaches nothing.
            if blended > 12.0 {
                continue;
            }
            let (odds, weight) = ((-blended.abs()).exp(), self.weights[question]);
            let wrong = if blended > 0.0 { odds } else { 1.0 } / (1.0 + odds);
            loss += weight * ((-blended).max(0.0) + (1.0 + odds).ln());
            for (i, own) in log_odds.iter().map(|member| member[question]).enumerate() {
                gradient[i] -= weight * wrong * own;
                let second = weight * wrong * (1.0 - wrong) * own;
                hessian[i * count..][..=i]
                    .iter_mut()
                    .zip(log_odds)
                    .for_each(|(sum, other)| *sum += second * other[question]);
            }
        }
        (loss, gradient, hessian)
    }
}
