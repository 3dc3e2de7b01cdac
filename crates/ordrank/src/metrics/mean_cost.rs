//! The uncertainty of a mean cost, which counts independent observations and not rows.

/// The independent observation that a row is, or is part of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Observation {
    /// The row is so many independent cases: one, unless it is a count.
    Cases(f64),
    /// The row is part of the group with this number.
    Group(u32),
}

/// The sums behind the sandwich estimate of a weighted mean's variance.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct MeanCost {
    weight: f64,
    cost: f64,
    /// Over the observations that are not groups, with weight w and weighted cost c: their number, Σ w², Σ wc and Σ c².
    squares: [f64; 4],
    /// The weight and the weighted cost of each group.
    groups: Vec<[f64; 2]>,
}

impl MeanCost {
    pub(crate) fn add(&mut self, observation: Observation, weight: f64, cost: f64) {
        let paid = weight * cost;
        (self.weight, self.cost) = (self.weight + weight, self.cost + paid);
        match observation {
            Observation::Cases(cases) => add_squares(&mut self.squares, cases, [weight, paid]),
            Observation::Group(group) => {
                self.groups.resize(self.groups.len().max(group as usize + 1), [0.0; 2]);
                let [own_weight, own_cost] = &mut self.groups[group as usize];
                (*own_weight, *own_cost) = (*own_weight + weight, *own_cost + paid);
            }
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        self.cost / self.weight
    }

    pub(crate) fn observations(&self) -> f64 {
        self.all_squares()[0]
    }

    /// The number of equally weighted observations that would say as much (Kish).
    pub(crate) fn effective_size(&self) -> f64 {
        self.weight * self.weight / self.all_squares()[1]
    }

    /// The standard error, and the bound of Maurer and Pontil (2009) for costs up to `highest`.
    pub(crate) fn uncertainty(&self, highest: f64) -> Option<(f64, f64)> {
        let ([_, weights, products, costs], size, mean) = (self.all_squares(), self.effective_size(), self.mean());
        let variance = (costs - 2.0 * mean * products + mean * mean * weights).max(0.0) / weights * size / (size - 1.0);
        let confidence = (2.0_f64 / 0.05).ln();
        let slack = (2.0 * variance * confidence / size).sqrt() + 7.0 * highest * confidence / (3.0 * (size - 1.0));
        (size > 1.0 + 1e-9 && variance.is_finite()).then(|| ((variance / size).sqrt(), (mean + slack).min(highest)))
    }

    fn all_squares(&self) -> [f64; 4] {
        let mut squares = self.squares;
        self.groups.iter().filter(|[weight, _]| *weight > 0.0).for_each(|&sums| add_squares(&mut squares, 1.0, sums));
        squares
    }
}

/// Adds so many `cases`, which share a weight and a weighted cost evenly.
fn add_squares(squares: &mut [f64; 4], cases: f64, [weight, paid]: [f64; 2]) {
    let terms = [cases, weight * weight / cases, weight * paid / cases, paid * paid / cases];
    squares.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
