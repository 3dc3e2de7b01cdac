//! One number that is worked out from one of the user's columns.

use serde::{Deserialize, Serialize};

use super::calendar::Part;
use super::text::TextScore;
use crate::format::packed;
use crate::onnx::Tensor;
use crate::onnx::proto::Type;
use crate::table::{Field, Kind};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    /// Zero, for a column that is to say nothing.
    Nothing,
    /// The place in the order of each level, and last that of a missing value.
    Position(#[serde(with = "packed")] Vec<f64>),
    /// The score of each level, and last that of a missing value.
    LevelScore(#[serde(with = "packed")] Vec<f64>),
    Text(Box<TextScore>),
    #[serde(untagged)]
    Calendar(Part),
}

impl Feature {
    /// Its field where it stands beside the column `source`.
    pub(super) fn field(&self, source: &str) -> Field {
        match self {
            Self::Calendar(part) => part.field(source),
            _ => Field::new(format!("{source} (position)"), Kind::Number),
        }
    }

    /// `cell` is a level's code, or a date on its local clock.
    pub(super) fn of(&self, cell: f64, text: &str) -> f64 {
        match self {
            Self::Nothing => 0.0,
            Self::Position(values) | Self::LevelScore(values) => {
                values[if cell.is_nan() { values.len() - 1 } else { (cell as usize).min(values.len() - 1) }]
            }
            Self::Text(score) => score.of(text),
            Self::Calendar(part) => part.of(cell),
        }
    }

    /// [`of`](Self::of) as part of a graph, which cannot read text.
    pub(super) fn onnx<'g>(&self, cells: Tensor<'g>) -> Tensor<'g> {
        match self {
            Self::Nothing | Self::Text(_) => cells.filled(0.0, 1),
            Self::Position(values) | Self::LevelScore(values) => {
                let places = cells.or_if_missing((values.len() - 1) as f64).cast(Type::Integer);
                cells.graph.vector(values.iter().copied()).binary("Gather", places)
            }
            Self::Calendar(part) => part.onnx(cells),
        }
    }

    /// Whether a loaded feature can be worked out from a column of this kind.
    pub(super) fn fits(&self, kind: &Kind) -> bool {
        match (self, kind) {
            (Self::Nothing, _) | (Self::Calendar(_), Kind::Date) => true,
            (Self::Position(values) | Self::LevelScore(values), Kind::Category { levels }) => {
                values.len() == levels.len() + 1 && !values.iter().any(|value| value.is_infinite())
            }
            (Self::Text(score), Kind::Text) => score.is_sound(),
            _ => false,
        }
    }
}
