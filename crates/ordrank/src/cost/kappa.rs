//! Quadratic kappa, 1 − E(y − r)² / E(y′ − r)², where y′ is a label drawn without regard to the prediction r.

/// The weighted moments of some truths and predictions, which are all that kappa depends on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Agreement {
    weight: f64,
    /// The sums of the truths and of the predictions, and of their squares.
    sums: [f64; 2],
    squares: [f64; 2],
    errors: f64,
}

impl Agreement {
    /// Each pair is a truth and its prediction, in steps, with a weight.
    pub(crate) fn of(pairs: impl IntoIterator<Item = ([f64; 2], f64)>) -> Self {
        let mut all = Self::default();
        for (pair, weight) in pairs {
            all.weight += weight;
            all.errors += weight * (pair[0] - pair[1]).powi(2);
            for (side, value) in pair.into_iter().enumerate() {
                all.sums[side] += weight * value;
                all.squares[side] += weight * value * value;
            }
        }
        all
    }

    /// The mean squared error of these predictions if they were dealt out at random.
    pub(crate) fn by_chance(&self) -> f64 {
        (self.squares[0] + self.squares[1] - 2.0 * self.sums[0] * (self.sums[1] / self.weight)) / self.weight
    }

    /// 1 − κ, which is zero where nothing is wrong.
    pub(crate) fn cost(&self) -> f64 {
        if self.errors > 0.0 { self.errors / self.weight / self.by_chance() } else { 0.0 }
    }

    /// One pair's part in the [`cost`](Self::cost), to first order (the delta method). The mean of the parts is the cost,
    /// and their spread gives its standard error.
    pub(crate) fn part(&self, pair: [f64; 2]) -> f64 {
        if self.errors <= 0.0 {
            return 0.0;
        }
        let against_all =
            |own: f64, other: usize| own * own + (self.squares[other] - 2.0 * own * self.sums[other]) / self.weight;
        let chance = self.by_chance();
        let adds_by_chance = against_all(pair[0], 1) + against_all(pair[1], 0) - 2.0 * chance;
        ((pair[0] - pair[1]).powi(2) - self.cost() * adds_by_chance) / chance
    }
}

/// 1 − κ of the scores alone, cut so that each rank is predicted as often as it occurs. That is close to the best
/// decision and needs no probabilities. A row is its score, its true rank and its weight.
pub(crate) fn cost_of_scores(mut rows: Vec<(f64, usize, f64)>, ranks: usize) -> f64 {
    let mut at_most = vec![0.0; ranks];
    rows.iter().for_each(|&(_, rank, weight)| at_most[rank] += weight);
    (1..ranks).for_each(|rank| at_most[rank] += at_most[rank - 1]);
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0.0;
    let pairs = rows.chunk_by(|a, b| a.0 == b.0).flat_map(|tied| {
        let weight: f64 = tied.iter().map(|row| row.2).sum();
        let prediction = at_most[..ranks - 1].partition_point(|&edge| edge < below + weight / 2.0);
        below += weight;
        tied.iter().map(move |&(_, rank, weight)| ([rank as f64, prediction as f64], weight))
    });
    Agreement::of(pairs).cost()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_cut_where_the_ranks_change() {
        let rows = |scores: [f64; 4]| scores.into_iter().zip([0, 1, 1, 2]).map(|(s, rank)| (s, rank, 1.0)).collect();
        let costs = [[1.0, 5.0, 7.0, 90.0], [3.0; 4], [5.0, 1.0, 7.0, 90.0]].map(|s| cost_of_scores(rows(s), 3));
        assert_eq!(costs, [0.0, 1.0, 0.5]);
    }
}
