//! A scale too long to draw rank by rank is drawn in bands of neighbours.

const MOST_BANDS: usize = 25;

pub struct Bands {
    /// The ranks in each band.
    size: usize,
    pub names: Vec<String>,
}

impl Bands {
    pub fn new(labels: &[String]) -> Self {
        Self::at_most(labels, MOST_BANDS)
    }

    pub fn at_most(labels: &[String], bands: usize) -> Self {
        let size = labels.len().div_ceil(bands);
        let name = |band: &[String]| match band {
            [first, .., last] => format!("{first} to {last}"),
            one => one.concat(),
        };
        Self { size, names: labels.chunks(size).map(name).collect() }
    }

    pub fn of(&self, rank: usize) -> usize {
        rank / self.size
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Adds up the cells of a matrix over the ranks.
    pub fn pool(&self, matrix: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut pooled = vec![vec![0.0; self.len()]; self.len()];
        for (down, row) in matrix.iter().enumerate() {
            row.iter().enumerate().for_each(|(across, cell)| pooled[self.of(down)][self.of(across)] += cell);
        }
        pooled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_scale_is_pooled_without_loss() {
        let bands = Bands::new(&(1..=51).map(|label| label.to_string()).collect::<Vec<_>>());
        assert_eq!((bands.len(), bands.names[16].as_str()), (17, "49 to 51"));
        assert_eq!(bands.pool(&vec![vec![1.0; 51]; 51]), vec![vec![9.0; 17]; 17]);
    }
}
