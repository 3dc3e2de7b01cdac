//! The dual problem that `svm` and `svor` share.
//!
//! Each question (n, k) with answer z = ±1 and weight w has a signed variable u, between 0 and z·C·w:
//!
//! ```text
//! minimise ½ βᵀKβ + ½ γ² Σₖ tₖ² − Σ z·u,   where βₙ = Σₖ uₙₖ and tₖ = Σₙ uₙₖ.
//! ```
//!
//! So the pull on a variable, which is minus its gradient, is z − sₙ − γ²tₖ with the N scores s = Kβ.
//! A step raises one variable and lowers another by as much; [`Coupling`] says which pairs may do that.

use std::ops::Range;

/// How the thresholds are tied together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Coupling {
    /// `svm`: one bias, and thresholds penalised through γ² = this. The constraint is Σₖ tₖ = 0.
    Penalised(f64),
    /// `svor` under a convex cost: free thresholds, so every tₖ = 0.
    Free,
    /// `svor` otherwise: ordered thresholds, so Σₖ tₖ = 0 and every pressure μₖ = −(t₀ + … + tₖ) is at least 0.
    Ordered,
}

impl Coupling {
    pub(super) fn penalty(self) -> f64 {
        if let Self::Penalised(gamma_squared) = self { gamma_squared } else { 0.0 }
    }

    /// The cuts in which a variable may fall while one in `cut` rises.
    #[inline]
    pub(super) fn partners(self, cut: usize, pressures: &[f64]) -> Range<usize> {
        match self {
            Self::Penalised(_) => 0..pressures.len() + 1,
            Self::Free => cut..cut + 1,
            Self::Ordered => 0..cut + 1 + pressures[cut..].iter().take_while(|&&pressure| pressure > 0.0).count(),
        }
    }

    /// From each cut's own bracket to the one that all its partners put on its bias.
    pub(super) fn tighten(self, own: &[Bracket], pressures: &[f64]) -> Vec<Bracket> {
        let mut tight = vec![Bracket::OPEN; own.len()];
        for rising in 0..own.len() {
            for falling in self.partners(rising, pressures) {
                tight[rising].ceiling = tight[rising].ceiling.min(own[falling].ceiling);
                tight[falling].floor = tight[falling].floor.max(own[rising].floor);
            }
        }
        tight
    }
}

/// What the optimality conditions ask of a cut's bias. The solution is optimal when no floor is above its ceiling.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bracket {
    /// The highest pull on a variable that can rise.
    pub floor: f64,
    /// The lowest pull on a variable that can fall.
    pub ceiling: f64,
}

impl Bracket {
    pub(super) const OPEN: Self = Self { floor: f64::NEG_INFINITY, ceiling: f64::INFINITY };

    pub(super) fn middle(self) -> f64 {
        match (self.floor.is_finite(), self.ceiling.is_finite()) {
            (true, true) => self.floor.midpoint(self.ceiling),
            (true, false) => self.floor,
            (false, true) => self.ceiling,
            (false, false) => 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub value: f64,
    /// z·C·w: the end of its range that is not zero.
    pub limit: f64,
    pub row: u32,
    /// The round for which it is kept in the block.
    pub kept_for: u32,
}

impl Variable {
    #[inline(always)]
    pub(super) fn answer(&self) -> f64 {
        1.0_f64.copysign(self.limit)
    }

    #[inline(always)]
    pub(super) fn highest(&self) -> f64 {
        if self.limit > 0.0 { self.limit } else { 0.0 }
    }

    #[inline(always)]
    pub(super) fn lowest(&self) -> f64 {
        if self.limit < 0.0 { self.limit } else { 0.0 }
    }

    #[inline(always)]
    pub(super) fn can_rise(&self) -> bool {
        self.value < self.highest()
    }

    #[inline(always)]
    pub(super) fn can_fall(&self) -> bool {
        self.value > self.lowest()
    }
}
