//! Solves the [dual](super::dual) block by block. Beside the variables, its state is one score for each row.

mod block;
#[cfg(test)]
mod tests;

use super::dual::{Bracket, Coupling, Variable};
use super::gram::Gram;
use super::panel::Panels;
use super::smo::{Member, Smo};
use crate::{Context, Error, Extended, Message, Result};

/// The variables that were set aside are looked at again whenever the violation has shrunk by this factor.
const RECHECK: f64 = 0.01;

/// The variables of one cut. Those after `active` have been set aside, as unlikely to move.
#[derive(Clone)]
struct Cut {
    variables: Vec<Variable>,
    active: usize,
    /// tₖ, the sum of the variables.
    total: f64,
}

pub(super) struct Solver<'a> {
    gram: &'a Gram<'a>,
    coupling: Coupling,
    cuts: Vec<Cut>,
    pressures: Vec<f64>,
    /// The C that the variables' limits hold.
    c: f64,
    /// s = Kβ for every row of the Gram matrix, including those that this solver does not train on.
    pub scores: Vec<f64>,
    /// While variables are set aside: the rows whose scores are kept up to date.
    live: Option<Panels<f32>>,
    /// β and the scores when all of them were last up to date.
    checkpoint: (Vec<f64>, Vec<f64>),
    round: u32,
}

impl<'a> Solver<'a> {
    /// Starts from zero, with C = 1. `gram_rows` gives each example's row in the Gram matrix.
    pub(super) fn new(
        gram: &'a Gram<'a>,
        coupling: Coupling,
        examples: &Extended<'_>,
        gram_rows: impl Iterator<Item = u32>,
    ) -> Self {
        let mut cuts = vec![Cut { variables: Vec::new(), active: 0, total: 0.0 }; examples.cuts()];
        for (example, row) in gram_rows.enumerate() {
            for question in examples.questions(example).filter(|question| question.weight > 0.0) {
                let limit = if question.above { question.weight } else { -question.weight };
                cuts[question.k].variables.push(Variable { value: 0.0, limit, row, kept_for: 0 });
            }
        }
        let (pressures, scores) = (vec![0.0; cuts.len() - 1], vec![0.0; gram.points.len()]);
        Self { gram, coupling, cuts, pressures, c: 1.0, scores, live: None, checkpoint: Default::default(), round: 0 }
    }

    /// Solves for `c` to `tolerance`, from the last solution, whose C must be smaller.
    /// `report` gets the share of the work that is done. False if it gave up before the tolerance.
    pub(super) fn solve(&mut self, c: f64, tolerance: f64, cx: &Context, report: impl Fn(f64)) -> Result<bool> {
        self.change_c(c);
        self.activate_all(cx)?;
        let variables: usize = self.cuts.iter().map(|cut| cut.variables.len()).sum();
        // A round counts as some steps, so that rounds that achieve nothing also end.
        let mut steps_left = (2000 * variables).max(20_000_000);
        let (mut smo, mut first_gap, mut done, mut last_full_gap) = (Smo::new(), None, 0.0_f64, f64::INFINITY);
        loop {
            cx.check()?;
            let (brackets, gap) = self.brackets();
            let all_active = self.cuts.iter().all(|cut| cut.active == cut.variables.len());
            if all_active {
                last_full_gap = gap;
                if gap <= tolerance || steps_left == 0 {
                    return if gap > tolerance && c.is_infinite() {
                        Err(self.inseparable())
                    } else {
                        Ok(gap <= tolerance)
                    };
                }
            } else if gap <= tolerance || gap < last_full_gap * RECHECK || steps_left == 0 {
                self.activate_all(cx)?;
                continue;
            }
            let first_gap = *first_gap.get_or_insert(gap);
            done = done.max((first_gap / gap).ln() / (first_gap / tolerance).ln());
            report(done);

            self.round += 1;
            if self.round.is_multiple_of(4) {
                self.set_aside(&brackets);
            }
            let biases: Vec<f64> = brackets.iter().map(|bracket| bracket.middle()).collect();
            let mut members = self.choose_block(&brackets, &biases);
            let goal = (0.1 * gap).max(0.5 * tolerance);
            let steps = smo.solve(self.gram, self.coupling, &mut members, &biases, &mut self.pressures, goal);
            steps_left = steps_left.saturating_sub(steps + 1000);
            self.keep_from(&members);
            self.apply(&members, cx)?;
            if c.is_infinite() && self.round.is_multiple_of(4) {
                self.activate_all(cx)?;
                self.check_separable()?;
            }
        }
    }

    /// β, the weight of each row of the Gram matrix in the score.
    pub(super) fn coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.scores.len()];
        self.variables().for_each(|variable| coefficients[variable.row as usize] += variable.value);
        coefficients
    }

    pub(super) fn thresholds(&self) -> Vec<f64> {
        if let Coupling::Penalised(penalty) = self.coupling {
            let bias = self.brackets().0[0].middle();
            return self.cuts.iter().map(|cut| -(penalty * cut.total + bias)).collect();
        }
        // Free thresholds have an ordered optimum too, which settles those that the data leaves loose.
        let brackets = Coupling::Ordered.tighten(&self.own_brackets(), &self.pressures);
        let mut thresholds: Vec<f64> = brackets.iter().map(|bracket| -bracket.middle()).collect();
        let first_closed = brackets.iter().position(|bracket| bracket.ceiling.is_finite()).unwrap_or(0);
        (0..first_closed).rev().for_each(|k| thresholds[k] = thresholds[k].min(thresholds[k + 1]));
        (first_closed + 1..thresholds.len()).for_each(|k| thresholds[k] = thresholds[k].max(thresholds[k - 1]));
        thresholds
    }

    /// The squared length of the weights in the kernel's space, with the penalised part of the thresholds.
    pub(super) fn squared_norm(&self) -> f64 {
        let of_thresholds: f64 = self.cuts.iter().map(|cut| self.coupling.penalty() * cut.total * cut.total).sum();
        (of_thresholds
            + self.variables().map(|variable| variable.value * self.scores[variable.row as usize]).sum::<f64>())
        .max(0.0)
    }

    /// Whether any variable is held back by C, so that a larger C would change the solution.
    pub(super) fn is_limited(&self) -> bool {
        self.variables().any(|variable| variable.value == variable.limit)
    }

    fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.cuts.iter().flat_map(|cut| &cut.variables)
    }

    /// Scaling a solution keeps it feasible, and keeps the many variables that sit at their limits there.
    fn change_c(&mut self, c: f64) {
        let growth = c / std::mem::replace(&mut self.c, c);
        let factor = if growth.is_finite() && self.is_limited() { growth } else { 1.0 };
        for cut in &mut self.cuts {
            cut.total *= factor;
            for variable in &mut cut.variables {
                (variable.value, variable.limit) = (variable.value * factor, variable.limit * growth);
            }
        }
        self.scores.iter_mut().chain(&mut self.pressures).for_each(|value| *value *= factor);
    }

    #[inline(always)]
    fn pull(&self, cut: &Cut, variable: &Variable) -> f64 {
        variable.answer() - self.scores[variable.row as usize] - self.coupling.penalty() * cut.total
    }

    fn own_brackets(&self) -> Vec<Bracket> {
        let of_cut = |cut: &Cut| {
            cut.variables[..cut.active].iter().fold(Bracket::OPEN, |Bracket { floor, ceiling }, variable| {
                // Which way a variable can move is unpredictable, so it is looked up, not branched on.
                const BARRED: [f64; 2] = [f64::INFINITY, 0.0];
                let pull = self.pull(cut, variable);
                let (rising, falling) =
                    (pull - BARRED[usize::from(variable.can_rise())], pull + BARRED[usize::from(variable.can_fall())]);
                Bracket {
                    floor: if rising > floor { rising } else { floor },
                    ceiling: if falling < ceiling { falling } else { ceiling },
                }
            })
        };
        self.cuts.iter().map(of_cut).collect()
    }

    /// The bracket on each cut's bias, and the largest violation, which is LIBSVM's measure of the distance left.
    fn brackets(&self) -> (Vec<Bracket>, f64) {
        let own = self.own_brackets();
        let tight = self.coupling.tighten(&own, &self.pressures);
        let gap = own.iter().zip(&tight).map(|(own, tight)| own.floor - tight.ceiling).fold(0.0, f64::max);
        (tight, gap)
    }

    /// Takes over the new values of a block, and updates the scores.
    fn apply(&mut self, members: &[Member], cx: &Context) -> Result<()> {
        let mut changes = Vec::new();
        for member in members {
            let cut = &mut self.cuts[member.cut];
            let change = member.variable.value
                - std::mem::replace(&mut cut.variables[member.place].value, member.variable.value);
            if change != 0.0 {
                cut.total += change;
                changes.push((member.variable.row, change));
            }
        }
        changes.sort_by_key(|&(row, _)| row);
        let of_row = |changes: &[(u32, f64)]| (changes[0].0, changes.iter().map(|change| change.1).sum());
        let changes: Vec<(u32, f64)> = changes.chunk_by(|a, b| a.0 == b.0).map(of_row).collect();
        self.gram.add_to_scores(&changes, self.live.as_ref(), &mut self.scores, cx)
    }

    /// Sets aside the variables that sit at a bound with no partner to move with, and the rows left with none.
    fn set_aside(&mut self, brackets: &[Bracket]) {
        let mut is_live = vec![false; self.scores.len()];
        for (k, bracket) in brackets.iter().enumerate() {
            let mut kept = 0;
            for place in 0..self.cuts[k].active {
                let variable = self.cuts[k].variables[place];
                let pull = self.pull(&self.cuts[k], &variable);
                let stuck =
                    (!variable.can_fall() && pull < bracket.ceiling) || (!variable.can_rise() && pull > bracket.floor);
                if !stuck {
                    is_live[variable.row as usize] = true;
                    self.cuts[k].variables.swap(kept, place);
                    kept += 1;
                }
            }
            self.cuts[k].active = kept;
        }
        let rows: Vec<u32> = (0..is_live.len() as u32).filter(|&row| is_live[row as usize]).collect();
        if rows.len() * 10 < self.live.as_ref().unwrap_or(&self.gram.all).rows.len() * 9 {
            if self.live.is_none() {
                self.checkpoint = (self.coefficients(), self.scores.clone());
            }
            self.live = self.gram.some_targets(rows);
        }
    }

    /// Brings back every variable, and the scores that were left behind.
    fn activate_all(&mut self, cx: &Context) -> Result<()> {
        self.cuts.iter_mut().for_each(|cut| cut.active = cut.variables.len());
        let Some(live) = self.live.take() else { return Ok(()) };
        let (coefficients, scores) = std::mem::take(&mut self.checkpoint);
        let stale: Vec<u32> = (0..scores.len() as u32).filter(|row| live.rows.binary_search(row).is_err()).collect();
        stale.iter().for_each(|&row| self.scores[row as usize] = scores[row as usize]);
        let changes = (0..).zip(self.coefficients().into_iter().zip(coefficients).map(|(now, then)| now - then));
        let changes: Vec<(u32, f64)> = changes.filter(|&(_, change)| change != 0.0).collect();
        self.gram.add_to_scores(&changes, self.gram.some_targets(stale).as_ref(), &mut self.scores, cx)
    }

    /// No hard margin can be wider than ‖w‖ / Σ|u|, for any feasible u. Once that is lost in rounding, there is none.
    fn check_separable(&self) -> Result<()> {
        let mass: f64 = self.variables().map(|variable| variable.value.abs()).sum();
        let size = self.gram.diagonal.iter().fold(1.0_f32, |size, &value| size.max(value));
        if self.squared_norm() > 1e-9 * f64::from(size) * mass * mass { Ok(()) } else { Err(self.inseparable()) }
    }

    fn inseparable(&self) -> Error {
        let problem =
            Message::new("the ranks cannot be separated with this kernel, as when two rows have the same features ");
        Error::input(
            problem
                .text("and different labels, so there is no hard margin; give a finite value, such as ")
                .setting_to("C", [10]),
        )
    }
}
