//! Natural cubic splines, in the basis of R's `ns`, so that the coefficients are the same too.

/// The coefficients of 1, s, s² and s³, where s runs from 0 to 1 between two knots.
type Cubic = [f64; 4];

/// One function for each interval between the knots. All are zero at the first knot, and straight beyond the ends.
pub(super) struct Spline {
    pub knots: Vec<f64>,
    /// For each interval, the cubic of each function.
    pub pieces: Vec<Vec<Cubic>>,
}

impl Spline {
    /// `None` unless there are two or more `knots`, and they rise.
    pub fn new(knots: Vec<f64>) -> Option<Self> {
        let intervals = knots.len().checked_sub(1).filter(|&count| count > 0)?;
        knots.windows(2).all(|pair| pair[1] > pair[0] && (pair[1] - pair[0]).is_normal()).then_some(())?;
        // The first B-spline is the only one that is not zero at the first knot.
        let pieces: Vec<Vec<Cubic>> = (0..intervals).map(|at| b_splines(&knots, at).split_off(1)).collect();
        // Two reflections turn the functions that bend at an end into the first two.
        let mut left: Vec<f64> = pieces[0].iter().map(|cubic| cubic[2]).collect();
        let mut right: Vec<f64> = pieces[intervals - 1].iter().map(|cubic| cubic[2] + 3.0 * cubic[3]).collect();
        into_mirror(&mut left);
        reflect(&left, &mut right);
        into_mirror(&mut right[1..]);
        let natural = |cubics: &Vec<Cubic>| {
            let by_power = [0, 1, 2, 3].map(|power| {
                let mut values: Vec<f64> = cubics.iter().map(|cubic| cubic[power]).collect();
                reflect(&left, &mut values);
                reflect(&right[1..], &mut values[1..]);
                values
            });
            (2..cubics.len()).map(|function| [0, 1, 2, 3].map(|power| by_power[power][function])).collect()
        };
        Some(Self { pieces: pieces.iter().map(natural).collect(), knots })
    }

    pub fn width(&self) -> usize {
        self.pieces.len()
    }

    /// The value and the slope of each function.
    pub fn at(&self, x: f64) -> impl Iterator<Item = [f64; 2]> {
        let interval = self.knots[1..self.width()].partition_point(|&knot| knot <= x);
        let length = self.knots[interval + 1] - self.knots[interval];
        let place = (x - self.knots[interval]) / length;
        let s = place.clamp(0.0, 1.0);
        self.pieces[interval].iter().map(move |[a, b, c, d]| {
            let slope = b + s * (2.0 * c + s * 3.0 * d);
            [a + s * (b + s * (c + s * d)) + slope * (place - s), slope / length]
        })
    }
}

/// Every cubic B-spline on one `interval`, by the recursion of Cox and de Boor. The end knots count four times.
fn b_splines(knots: &[f64], interval: usize) -> Vec<Cubic> {
    let knot = |at: usize| knots[at.saturating_sub(3).min(knots.len() - 1)];
    let (start, length) = (knots[interval], knots[interval + 1] - knots[interval]);
    let mut splines = vec![[0.0; 4]; knots.len() + 2];
    splines[interval + 3][0] = 1.0;
    for degree in 1..=3 {
        for at in interval + 4 - degree..=interval + 3 {
            let (old, span) = (splines[at], knot(at + degree) - knot(at));
            let lower = |power: usize| if power > 0 { old[power - 1] } else { 0.0 };
            let rising = [0, 1, 2, 3].map(|power| (old[power] * (start - knot(at)) + lower(power) * length) / span);
            (0..4).for_each(|power| splines[at - 1][power] += old[power] - rising[power]);
            splines[at] = rising;
        }
    }
    splines
}

/// Turns a vector into that of the Householder reflection that takes it onto the first axis.
fn into_mirror(vector: &mut [f64]) {
    let size = vector.iter().map(|value| value * value).sum::<f64>().sqrt();
    let size = if vector[0] < 0.0 { -size } else { size };
    vector.iter_mut().for_each(|value| *value /= size);
    vector[0] += 1.0;
}

fn reflect(mirror: &[f64], vector: &mut [f64]) {
    let along = mirror.iter().zip(&*vector).map(|(a, b)| a * b).sum::<f64>() / mirror[0];
    vector.iter_mut().zip(mirror).for_each(|(value, mirror)| *value -= along * mirror);
}

/// The quantiles of values that each count several times, as R's default has them for the values written out.
pub(super) fn quantiles(mut counted: Vec<[f64; 2]>, shares: impl Iterator<Item = f64>) -> Vec<f64> {
    counted.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    (1..counted.len()).for_each(|at| counted[at][1] += counted[at - 1][1]);
    let last = counted.len() - 1;
    let nth = |place: f64| counted[counted.partition_point(|[_, end]| *end <= place).min(last)][0];
    let quantile = |share: f64| {
        let place = share * (counted[last][1] - 1.0);
        let below = nth(place.floor());
        below + place.fract() * (nth(place.ceil()) - below)
    };
    shares.map(quantile).collect()
}
