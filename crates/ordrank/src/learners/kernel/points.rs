//! Encoded rows, as the kernel sees them.

use serde::{Deserialize, Serialize};

use crate::error::intact;
use crate::format::packed;
use crate::{Encoder, Features, Result};

/// Rows of `f32`. Sparse rows are not centred, which changes no distance; products make up for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Points {
    pub width: usize,
    #[serde(with = "packed")]
    values: Vec<f32>,
    sparse: Option<Layout>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Layout {
    #[serde(with = "packed")]
    starts: Vec<u64>,
    #[serde(with = "packed")]
    columns: Vec<u32>,
    /// For each row x and the centring offsets o: ⟨x, o⟩ + ⟨o, o⟩ / 2.
    #[serde(with = "packed")]
    centring: Vec<f64>,
}

/// One row. A dense one has no `columns`.
#[derive(Clone, Copy)]
pub(super) struct Point<'a> {
    pub columns: &'a [u32],
    pub values: &'a [f32],
    pub centring: f64,
}

impl Points {
    /// Whether these rows are so wide and so empty that they are better kept sparse.
    pub(super) fn suits_sparse(encoder: &Encoder, features: Features<'_>) -> bool {
        let mut entries = 0;
        if encoder.width() > 128 {
            (0..features.rows()).for_each(|row| encoder.encode_sparse(features.row(row), |_, _| entries += 1));
        }
        encoder.width() > 128 && entries * 12 < features.rows() * encoder.width()
    }

    pub(super) fn encode(encoder: &Encoder, features: Features<'_>, sparse: bool) -> Self {
        let (width, rows) = (encoder.width(), (0..features.rows()).map(|row| features.row(row)));
        if !sparse {
            let (mut values, mut encoded) = (Vec::with_capacity(features.rows() * width), vec![0.0; width]);
            for row in rows {
                encoder.encode(row, &mut encoded);
                values.extend(encoded.iter().map(|&value| value as f32));
            }
            return Self { width, values, sparse: None };
        }
        let (mut values, mut layout) = (Vec::new(), Layout::empty());
        let offsets = encoder.offsets();
        let half_square = offsets.iter().map(|offset| offset * offset).sum::<f64>() / 2.0;
        for row in rows {
            let mut centring = half_square;
            encoder.encode_sparse(row, |column, value| {
                layout.columns.push(column as u32);
                values.push(value as f32);
                centring += f64::from(value as f32) * offsets[column];
            });
            layout.starts.push(values.len() as u64);
            layout.centring.push(centring);
        }
        Self { width, values, sparse: Some(layout) }
    }

    pub(super) fn len(&self) -> usize {
        self.sparse.as_ref().map_or(self.values.len() / self.width, |layout| layout.centring.len())
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.sparse.is_some()
    }

    #[inline(always)]
    pub(super) fn get(&self, row: u32) -> Point<'_> {
        let row = row as usize;
        let Some(layout) = &self.sparse else {
            return Point { columns: &[], values: &self.values[row * self.width..][..self.width], centring: 0.0 };
        };
        let stored = layout.starts[row] as usize..layout.starts[row + 1] as usize;
        Point { columns: &layout.columns[stored.clone()], values: &self.values[stored], centring: layout.centring[row] }
    }

    pub(super) fn select(&self, rows: impl Iterator<Item = u32>) -> Self {
        let mut chosen =
            Self { width: self.width, values: Vec::new(), sparse: self.sparse.as_ref().map(|_| Layout::empty()) };
        for point in rows.map(|row| self.get(row)) {
            chosen.values.extend(point.values);
            if let Some(layout) = &mut chosen.sparse {
                layout.columns.extend(point.columns);
                layout.starts.push(chosen.values.len() as u64);
                layout.centring.push(point.centring);
            }
        }
        chosen
    }

    /// The weighted variances of the columns, summed; or if `absolute`, their standard deviations.
    pub(super) fn spread(&self, weights: &[f64], absolute: bool) -> f64 {
        let total: f64 = weights.iter().sum();
        let mut moments = vec![[0.0; 2]; self.width];
        for (point, weight) in (0..).map(|row| self.get(row)).take(weights.len()).zip(weights) {
            for (at, value) in point.values.iter().map(|&value| f64::from(value)).enumerate() {
                let [mean, square] = &mut moments[point.columns.get(at).map_or(at, |&column| column as usize)];
                *mean += weight / total * value;
                *square += weight / total * value * value;
            }
        }
        let variances = moments.iter().map(|[mean, square]| (square - mean * mean).max(0.0));
        variances.map(|variance| if absolute { variance.sqrt() } else { variance }).sum()
    }

    pub(super) fn validate(&self, width: usize, rows: usize) -> Result<()> {
        let shaped = match &self.sparse {
            None => rows.checked_mul(width) == Some(self.values.len()),
            Some(Layout { starts, columns, centring }) => {
                let spans = starts.len() == rows + 1 && starts.is_sorted() && starts[rows] == columns.len() as u64;
                let placed = columns.len() == self.values.len() && columns.iter().all(|&at| (at as usize) < width);
                spans && placed && centring.len() == rows
            }
        };
        intact(self.width == width && shaped, "its support vectors do not fit its columns")
    }
}

impl Layout {
    fn empty() -> Self {
        Self { starts: vec![0], columns: Vec::new(), centring: Vec::new() }
    }
}
