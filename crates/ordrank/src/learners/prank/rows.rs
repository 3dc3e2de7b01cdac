//! The training rows as the perceptron sees them: scaled, and as sparse as they came.

use crate::{Context, Encoder, Extended, Result};

/// An output that is zero in a greater share of the rows is not centred, so that it stays sparse. It is scaled by the
/// size of its other values, like an indicator: its standard deviation would blow a rare word up.
const MOSTLY_ZERO: f64 = 0.75;

pub(super) struct Rows {
    pub encoder: Encoder,
    /// For each output x of the encoder before its centring, the rows hold (x − centre) × factor.
    pub centres: Vec<f64>,
    pub factors: Vec<f64>,
    starts: Vec<usize>,
    outputs: Vec<u32>,
    values: Vec<f64>,
}

impl Rows {
    pub(super) fn new(examples: &Extended<'_>, standardize: bool, cx: &Context) -> Result<Self> {
        let encoder = Encoder::fit(examples, standardize);
        let (centres, factors) = if standardize {
            scaling(examples, &encoder)
        } else {
            (vec![0.0; encoder.width()], vec![1.0; encoder.width()])
        };
        let centred: Vec<usize> = (0..encoder.width()).filter(|&at| centres[at] != 0.0).collect();
        let mut places = vec![0; encoder.width()];
        centred.iter().enumerate().for_each(|(place, &at)| places[at] = place);
        let (mut starts, mut outputs, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..examples.rows() {
            cx.check()?;
            let first = values.len();
            outputs.extend(centred.iter().map(|&at| at as u32));
            values.extend(centred.iter().map(|&at| -centres[at] * factors[at]));
            encoder.encode_sparse(examples.features().row(row), |at, value| {
                if centres[at] == 0.0 {
                    outputs.push(at as u32);
                    values.push(value * factors[at]);
                } else {
                    values[first + places[at]] = (value - centres[at]) * factors[at];
                }
            });
            starts.push(values.len());
        }
        Ok(Self { encoder, centres, factors, starts, outputs, values })
    }

    #[inline]
    pub(super) fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let stored = self.starts[row]..self.starts[row + 1];
        self.outputs[stored.clone()].iter().zip(&self.values[stored]).map(|(&at, &value)| (at as usize, value))
    }
}

/// The centre and the factor of each output.
fn scaling(examples: &Extended<'_>, encoder: &Encoder) -> (Vec<f64>, Vec<f64>) {
    let (mut sums, mut total) = (vec![[0.0; 3]; encoder.width()], 0.0);
    for row in 0..examples.rows() {
        let weight = examples.weight(row);
        total += weight;
        encoder.encode_sparse(examples.features().row(row), |at, value| {
            let [present, sum, squares] = sums[at];
            sums[at] = [present + weight, sum + weight * value, squares + weight * value * value];
        });
    }
    let scale = |[present, sum, squares]: [f64; 3]| {
        if present > (1.0 - MOSTLY_ZERO) * total {
            (sum / total, 1.0)
        } else {
            (0.0, Some((present / squares).sqrt()).filter(|factor| factor.is_finite()).unwrap_or(0.0))
        }
    };
    sums.into_iter().map(scale).unzip()
}
