//! Symmetric matrices whose rows start late, such as a band with a border. Cholesky's method keeps that shape.

use super::vectors::{add_scaled, dot};

/// The lower triangle, each row from its first column that may be other than zero.
#[derive(Clone)]
pub(crate) struct Envelope {
    /// Where each row's diagonal entry is, plus one.
    ends: Vec<usize>,
    firsts: Vec<usize>,
    values: Vec<f64>,
}

/// L of A = L Lᵀ.
pub(crate) struct Cholesky {
    lower: Envelope,
    /// The rows that are all but combinations of earlier ones. Their pivots were raised to the tolerance.
    pub weak: Vec<usize>,
}

impl Envelope {
    pub(crate) fn zeros(firsts: Vec<usize>) -> Self {
        let lengths = firsts.iter().enumerate().map(|(row, first)| row + 1 - first);
        let ends: Vec<usize> =
            lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length) + length)).collect();
        Self { values: vec![0.0; ends.last().copied().unwrap_or(0)], ends, firsts }
    }

    pub(crate) fn full(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let values = (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)));
        Self { values: values.map(|(row, column)| entry(row, column)).collect(), ..Self::zeros(vec![0; size]) }
    }

    pub(crate) fn size(&self) -> usize {
        self.firsts.len()
    }

    /// A row from the column `from` to the diagonal.
    fn run(&self, row: usize, from: usize) -> &[f64] {
        &self.values[self.ends[row] - (row + 1 - from)..self.ends[row]]
    }

    pub(crate) fn run_mut(&mut self, row: usize, from: usize) -> &mut [f64] {
        debug_assert!(from >= self.firsts[row]);
        &mut self.values[self.ends[row] - (row + 1 - from)..self.ends[row]]
    }

    pub(crate) fn diagonal(&self, row: usize) -> f64 {
        self.values[self.ends[row] - 1]
    }

    /// The entry at a row and a column, in either order.
    pub(crate) fn entry(&mut self, a: usize, b: usize) -> &mut f64 {
        &mut self.run_mut(a.max(b), a.min(b))[0]
    }

    /// The row, the column and the value of each stored entry.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let places = self.firsts.iter().enumerate().flat_map(|(row, &first)| (first..=row).map(move |at| (row, at)));
        places.zip(&self.values).map(|((row, column), &value)| (row, column, value))
    }

    /// Adds a matrix of the same shape.
    pub(crate) fn add(&mut self, other: &Self) {
        add_scaled(&mut self.values, 1.0, &other.values);
    }

    pub(crate) fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.size()];
        for (row, &first) in self.firsts.iter().enumerate() {
            let run = self.run(row, first);
            product[row] += dot(run, &x[first..=row]);
            add_scaled(&mut product[first..row], x[row], run);
        }
        product
    }

    /// A pivot is weak if it is at most `tolerance` of its diagonal entry.
    pub(crate) fn cholesky(&self, tolerance: f64) -> Cholesky {
        let (mut lower, mut weak) = (self.clone(), Vec::new());
        for (row, &first) in self.firsts.iter().enumerate() {
            for column in first..=row {
                let from = first.max(self.firsts[column]);
                let done = dot(&lower.run(row, from)[..column - from], lower.run(column, from));
                let (rest, least) = (lower.run(row, column)[0] - done, (tolerance * self.diagonal(row)).max(1e-100));
                *lower.entry(row, column) = match column < row {
                    true => rest / lower.diagonal(column),
                    false if rest > least => rest.sqrt(),
                    false => {
                        weak.push(row);
                        least.sqrt()
                    }
                };
            }
        }
        Cholesky { lower, weak }
    }
}

impl Cholesky {
    /// A⁻¹ b
    pub(crate) fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = b.to_vec();
        for (row, &first) in self.lower.firsts.iter().enumerate() {
            x[row] = (x[row] - dot(self.lower.run(row, first), &x[first..row])) / self.lower.diagonal(row);
        }
        self.substitute_back(x)
    }

    /// A⁻¹, row after row.
    pub(crate) fn inverse(&self) -> Vec<f64> {
        let size = self.lower.size();
        (0..size).flat_map(|one| self.solve(&Vec::from_iter((0..size).map(|at| f64::from(at == one))))).collect()
    }

    /// The multiples of the earlier rows that add up to a weak one.
    pub(crate) fn combination(&self, row: usize) -> Vec<f64> {
        let first = self.lower.firsts[row];
        self.substitute_back([&vec![0.0; first], &self.lower.run(row, first)[..row - first]].concat())
    }

    fn substitute_back(&self, mut x: Vec<f64>) -> Vec<f64> {
        for row in (0..x.len()).rev() {
            let (first, solved) = (self.lower.firsts[row], x[row] / self.lower.diagonal(row));
            x[row] = solved;
            add_scaled(&mut x[first..row], -solved, self.lower.run(row, first));
        }
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_with_a_border_is_solved() {
        let mut matrix = Envelope::zeros(vec![0, 0, 1, 2, 0]);
        for (row, column, _) in matrix.clone().entries() {
            *matrix.entry(row, column) = if row == column { 9.0 } else { (row + column) as f64 / 3.0 - 1.0 };
        }
        let (x, cholesky) = ([1.0, -2.0, 3.0, 0.5, 4.0], matrix.cholesky(1e-12));
        assert!(cholesky.weak.is_empty());
        assert!(cholesky.solve(&matrix.times(&x)).iter().zip(x).all(|(found, wanted)| (found - wanted).abs() < 1e-12));
    }

    #[test]
    fn a_dependent_row_is_found_with_its_recipe() {
        let vectors = [[1.0, 0.0, 2.0], [0.0, 1.0, 1.0], [2.0, -3.0, 1.0], [1.0, 1.0, 0.0]];
        let cholesky = Envelope::full(4, |a, b| dot(&vectors[a], &vectors[b])).cholesky(1e-12);
        assert_eq!(cholesky.weak, [2]);
        assert!(cholesky.combination(2).iter().zip([2.0, -3.0]).all(|(found, wanted)| (found - wanted).abs() < 1e-12));
    }
}
