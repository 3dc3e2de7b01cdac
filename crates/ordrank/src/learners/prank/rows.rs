//! The rows as the perceptron sees them: scaled, and as sparse as they came.

use serde::{Deserialize, Serialize};

use crate::format::packed;
use crate::{Context, Encoder, Extended, Result, Row};

/// An output that is zero in a greater share of the rows is not centred, so that it stays sparse. It is scaled by the
/// size of its other values, like an indicator: its standard deviation would blow a rare word up.
const MOSTLY_ZERO: f64 = 0.75;
/// An output's scaling is final once so many rows have differed from its centre.
const SETTLED: u8 = 32;

/// For each output x of an encoder before its centring, the perceptron sees (x − centre) × factor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scaling {
    #[serde(with = "packed")]
    pub centres: Vec<f64>,
    #[serde(with = "packed")]
    pub factors: Vec<f64>,
    /// The rows behind each factor, up to [`SETTLED`].
    #[serde(with = "packed")]
    measured: Vec<u8>,
    standardize: bool,
}

impl Scaling {
    pub fn new(examples: &Extended<'_>, encoder: &Encoder, standardize: bool) -> Self {
        let mut scaling = Self { centres: Vec::new(), factors: Vec::new(), measured: Vec::new(), standardize };
        scaling.insert(0, encoder.width());
        if standardize {
            (scaling.centres, scaling.factors) = standardizing(examples, encoder);
        }
        scaling
    }

    /// Makes room for `count` outputs that no row has had.
    pub fn insert(&mut self, at: usize, count: usize) {
        let (factor, measured) = if self.standardize { (0.0, 0) } else { (1.0, SETTLED) };
        self.centres.splice(at..at, vec![0.0; count]);
        self.factors.splice(at..at, vec![factor; count]);
        self.measured.splice(at..at, vec![measured; count]);
    }

    /// Lets a later row add to the scaling of the outputs that the first batch said too little about.
    pub fn refine(&mut self, deviations: &mut [(usize, f64)]) {
        for (at, deviation) in deviations {
            if self.count(*at, *deviation) {
                let (rows, square) = (f64::from(self.measured[*at]), *deviation * *deviation);
                let earlier = if rows > 1.0 { self.factors[*at].powi(-2) } else { 0.0 };
                let factor = (earlier + (square - earlier) / rows).sqrt().recip();
                self.factors[*at] = if factor < 1e100 { factor } else { self.factors[*at] };
                let shift = if self.centres[*at] == 0.0 { 0.0 } else { *deviation / (rows + 1.0) };
                (self.centres[*at], *deviation) = (self.centres[*at] + shift, *deviation - shift);
            }
        }
    }

    /// Whether no row has moved an output from zero.
    pub fn is_unused(&self, at: usize) -> bool {
        self.measured[at] == 0 && self.centres[at] == 0.0
    }

    pub fn scaled(&self, deviations: &[(usize, f64)]) -> impl Iterator<Item = (usize, f64)> + Clone {
        deviations.iter().map(|&(at, deviation)| (at, deviation * self.factors[at]))
    }

    pub fn fits(&self, width: usize) -> bool {
        [self.centres.len(), self.factors.len(), self.measured.len()] == [width; 3]
            && self.centres.iter().chain(&self.factors).all(|value| value.is_finite())
    }

    /// Whether this value adds to a scaling that is not final. What rounding leaves of a constant does not.
    fn count(&mut self, at: usize, deviation: f64) -> bool {
        let counts = self.measured[at] < SETTLED && deviation.abs() > 1e-12 * self.centres[at].abs();
        self.measured[at] += u8::from(counts);
        counts
    }
}

/// Reads rows as their outputs' deviations from the centres.
pub(super) struct Reader {
    centred: Vec<usize>,
    /// For a centred output, its place among them.
    places: Vec<u32>,
    deviations: Vec<(usize, f64)>,
}

impl Reader {
    pub fn new(encoder: &Encoder, scaling: &Scaling) -> Self {
        let centred: Vec<usize> = (0..encoder.width()).filter(|&at| scaling.centres[at] != 0.0).collect();
        let mut places = vec![0; encoder.width()];
        centred.iter().zip(0..).for_each(|(&at, place)| places[at] = place);
        Self { centred, places, deviations: Vec::new() }
    }

    pub fn read(&mut self, encoder: &Encoder, row: Row<'_>, centres: &[f64]) -> &mut [(usize, f64)] {
        self.deviations.clear();
        self.deviations.extend(self.centred.iter().map(|&at| (at, -centres[at])));
        encoder.encode_sparse(row, |at, value| {
            if centres[at] == 0.0 {
                self.deviations.push((at, value));
            } else {
                self.deviations[self.places[at] as usize].1 = value - centres[at];
            }
        });
        &mut self.deviations
    }
}

/// The scaled training rows, kept for many passes.
pub(super) struct Rows {
    starts: Vec<usize>,
    outputs: Vec<u32>,
    values: Vec<f64>,
}

impl Rows {
    /// Also tells `scaling` how many rows are behind it.
    pub fn new(examples: &Extended<'_>, encoder: &Encoder, scaling: &mut Scaling, cx: &Context) -> Result<Self> {
        let mut reader = Reader::new(encoder, scaling);
        let (mut starts, mut outputs, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..examples.rows() {
            cx.check()?;
            for &mut (at, deviation) in reader.read(encoder, examples.features().row(row), &scaling.centres) {
                scaling.count(at, deviation);
                outputs.push(at as u32);
                values.push(deviation * scaling.factors[at]);
            }
            starts.push(values.len());
        }
        Ok(Self { starts, outputs, values })
    }

    #[inline]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let stored = self.starts[row]..self.starts[row + 1];
        self.outputs[stored.clone()].iter().zip(&self.values[stored]).map(|(&at, &value)| (at as usize, value))
    }
}

/// The centre and the factor of each output.
fn standardizing(examples: &Extended<'_>, encoder: &Encoder) -> (Vec<f64>, Vec<f64>) {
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
