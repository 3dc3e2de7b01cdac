//! What it costs to be wrong.

mod kappa;
mod vectors;

use serde::{Deserialize, Serialize};

pub(crate) use self::kappa::{Agreement, cost_of_scores};
pub(crate) use self::vectors::{Vectors, is_convex};
use crate::message::listing;
use crate::spelling::spell_number;
use crate::{Error, Message, Result, Scale};

/// The price of each prediction, given the truth. Distances are in steps of the scale.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cost(Shape);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Shape {
    #[default]
    Absolute,
    Squared,
    Classification,
    /// A row pays the squared cost, and the mean is divided by what chance would pay.
    Kappa,
    Lopsided {
        under: f64,
        over: f64,
    },
    /// Without labels, the rows and columns follow the scale.
    Matrix {
        labels: Option<[Vec<String>; 2]>,
        rows: Vec<Vec<f64>>,
    },
}

impl Cost {
    /// The number of steps between the prediction and the truth. This is the default.
    pub fn absolute() -> Self {
        Self(Shape::Absolute)
    }

    /// The square of that number.
    pub fn squared() -> Self {
        Self(Shape::Squared)
    }

    /// One for any mistake.
    pub fn classification() -> Self {
        Self(Shape::Classification)
    }

    /// One less the quadratic kappa. It is a figure of all the rows together, so the decision needs held-out rows.
    pub fn kappa() -> Self {
        Self(Shape::Kappa)
    }

    /// Whether it is [`kappa`](Self::kappa), whose [`prices`](Self::prices) are squared steps.
    pub fn is_kappa(&self) -> bool {
        self.0 == Shape::Kappa
    }

    /// The cost that weighs the questions. Kappa decides by probabilities, which even weights estimate best.
    pub(crate) fn of_questions(&self) -> &Self {
        if self.is_kappa() { &Self(Shape::Absolute) } else { self }
    }

    /// `under` for each step too low, and `over` for each step too high.
    pub fn lopsided(under: f64, over: f64) -> Result<Self> {
        if [under, over].iter().all(|price| price.is_finite() && *price >= 0.0) && under + over > 0.0 {
            return Ok(Self(Shape::Lopsided { under, over }));
        }
        Err(bad_cost(format!(
            " needs prices that are finite, not negative and not both zero, but has under={under}, over={over}"
        )))
    }

    /// A matrix in the order of the scale, with a row for each truth and a column for each prediction.
    pub fn matrix(rows: Vec<Vec<f64>>) -> Self {
        Self(Shape::Matrix { labels: None, rows })
    }

    /// A matrix whose rows (`truths`) and columns (`predictions`) are matched to the scale by label.
    pub fn labelled_matrix(truths: Vec<String>, predictions: Vec<String>, rows: Vec<Vec<f64>>) -> Self {
        Self(Shape::Matrix { labels: Some([truths, predictions]), rows })
    }

    /// The price of predicting one rank for another, which may lie off the scale; `None` for a matrix.
    fn by_distance(&self, truth: f64, prediction: f64) -> Option<f64> {
        let excess = prediction - truth;
        match self.0 {
            Shape::Absolute => Some(excess.abs()),
            Shape::Squared | Shape::Kappa => Some(excess * excess),
            Shape::Classification => Some(f64::from(excess != 0.0)),
            Shape::Lopsided { under, over } => Some(excess.abs() * if excess < 0.0 { under } else { over }),
            Shape::Matrix { .. } => None,
        }
    }

    /// The cost vectors of a `wide` scale, whose labels lie at `positions` on a model's own `scale`.
    pub(crate) fn vectors_at(&self, scale: &Scale, wide: &Scale, positions: &[f64]) -> Result<Vectors> {
        let own = self.vectors(scale)?;
        let last = (scale.ranks() - 1) as f64;
        // Between its labels, a matrix is interpolated.
        let around = |at: f64| [(at.floor() as usize, 1.0 - at.fract()), (at.ceil() as usize, at.fract())];
        let of_matrix = |truth: f64, prediction: f64| {
            let of_row = |row| around(prediction).iter().map(|&(k, share)| share * own.of(0, row)[k]).sum::<f64>();
            let is_inside = [truth, prediction].iter().all(|at| (0.0..=last).contains(at));
            is_inside.then(|| around(truth).iter().map(|&(row, share)| share * of_row(row)).sum())
        };
        let pairs = positions.iter().flat_map(|&truth| positions.iter().map(move |&prediction| (truth, prediction)));
        let price = |(truth, prediction)| self.by_distance(truth, prediction).or_else(|| of_matrix(truth, prediction));
        let Some(values) = pairs.map(price).collect() else {
            let beyond = wide.labels().iter().zip(positions).filter(|(_, at)| !(0.0..=last).contains(*at));
            let strays = listing(beyond.map(|(label, _)| label));
            let problem = format!(
                "the cost matrix has no row for {strays}, beyond the model's scale; train with every label in "
            );
            return Err(Error::input(Message::new(problem).setting("order")));
        };
        Vectors::by_rank(values, wide)
    }

    /// The cost of each prediction (across) for each truth (down).
    pub fn prices(&self, scale: &Scale) -> Result<Vec<Vec<f64>>> {
        Ok(self.vectors(scale)?.iter().map(<[f64]>::to_vec).collect())
    }

    /// The cost vector of each rank of `scale`.
    pub(crate) fn vectors(&self, scale: &Scale) -> Result<Vectors> {
        let ranks = scale.ranks();
        let pairs = (0..ranks).flat_map(|truth| (0..ranks).map(move |prediction| (truth, prediction)));
        let values = match &self.0 {
            Shape::Matrix { labels, rows } => {
                let (height, width) =
                    labels.as_ref().map_or((ranks, ranks), |[truths, predictions]| (truths.len(), predictions.len()));
                if rows.len() != height || rows.iter().any(|row| row.len() != width) {
                    let labels = listing(scale.labels());
                    return Err(bad_cost(format!(
                        " must be a matrix of {height} rows and {width} columns; the scale is {labels}"
                    )));
                }
                let [down, across] = match labels {
                    Some([truths, predictions]) => {
                        [positions(truths, scale, "row")?, positions(predictions, scale, "column")?]
                    }
                    None => [(0..ranks).collect(), (0..ranks).collect()],
                };
                pairs.map(|(truth, prediction)| rows[down[truth]][across[prediction]]).collect()
            }
            _ => pairs.filter_map(|(truth, prediction)| self.by_distance(truth as f64, prediction as f64)).collect(),
        };
        let vectors = Vectors::by_rank(values, scale)?;
        let is_by_label = matches!(self.0, Shape::Matrix { labels: Some(_), .. });
        if !is_by_label && !vectors.iter().flatten().eq(vectors.iter().flatten().rev()) {
            scale.require_order("a lopsided cost")?;
        }
        Ok(vectors)
    }
}

/// Reads `absolute`, `squared`, `classification`, `kappa` or `under=5,over=1`.
impl std::str::FromStr for Cost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            bad_cost(format!(
                " must be absolute, squared, classification, kappa, like under=5,over=1, or a matrix, not {text:?}"
            ))
        };
        match text.trim().to_lowercase().as_str() {
            "absolute" => Ok(Self::absolute()),
            "squared" => Ok(Self::squared()),
            "classification" => Ok(Self::classification()),
            "kappa" | "qwk" => Ok(Self::kappa()),
            prices => {
                let (mut under, mut over) = (None, None);
                for price in prices.split(',') {
                    let (side, value) = match price.split_once('=').map(|(side, value)| (side.trim(), value.trim())) {
                        Some(("under", value)) if under.is_none() => (&mut under, value),
                        Some(("over", value)) if over.is_none() => (&mut over, value),
                        _ => return Err(unknown()),
                    };
                    *side = Some(value.parse().map_err(|_| unknown())?);
                }
                Self::lopsided(under.unwrap_or(1.0), over.unwrap_or(1.0))
            }
        }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Shape::Absolute => f.write_str("absolute"),
            Shape::Squared => f.write_str("squared"),
            Shape::Classification => f.write_str("classification"),
            Shape::Kappa => f.write_str("kappa"),
            Shape::Lopsided { under, over } => write!(f, "under={},over={}", spell_number(under), spell_number(over)),
            Shape::Matrix { .. } => f.write_str("matrix"),
        }
    }
}

fn bad_cost(problem: String) -> Error {
    Error::input(Message::new("").setting("cost").text(problem))
}

/// Where each rank of the scale is among the labels of one side of a matrix.
fn positions(labels: &[String], scale: &Scale, side: &str) -> Result<Vec<usize>> {
    let mut positions = vec![None; scale.ranks()];
    for (position, label) in labels.iter().enumerate() {
        let Some(rank) = scale.rank_of(label) else {
            let problem = format!(
                "the cost matrix has a {side} {label:?}, but the scale is {}; to add a rank, use ",
                listing(scale.labels())
            );
            return Err(Error::input(Message::new(problem).setting("order")));
        };
        if positions[rank].replace(position).is_some() {
            return Err(Error::input(format!("the cost matrix has two {side}s for {label:?}; remove one")));
        }
    }
    let absent = |label: &String| {
        Error::input(format!("the cost matrix has no {side} for {label:?}; it needs one for every label"))
    };
    positions.into_iter().zip(scale.labels()).map(|(position, label)| position.ok_or_else(|| absent(label))).collect()
}

/// The position of the least cost; the first, where rounding alone sets them apart.
pub(crate) fn least(costs: &[f64]) -> usize {
    let lowest = costs.iter().copied().fold(f64::INFINITY, f64::min);
    costs.iter().position(|&cost| cost <= lowest * (1.0 + 1e-12)).unwrap_or(0)
}
