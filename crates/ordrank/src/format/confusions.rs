//! The confusion matrices of a long scale, which are mostly zeros, compressed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{deflated, from_value, to_value};
use crate::Result;
use crate::error::intact;
use crate::scale::MAX_RANKS;

/// Up to so many ranks, a matrix stays as people can read it.
const FEW_RANKS: usize = 30;
const MATRICES: [&str; 2] = ["confusion", "confusion_cost"];

#[derive(Serialize, Deserialize)]
struct Square {
    ranks: usize,
    /// Row after row.
    #[serde(with = "deflated")]
    cells: Vec<f64>,
}

fn matrices(record: &mut Value) -> impl Iterator<Item = &mut Value> {
    let metrics = record.get_mut("held_out").and_then(Value::as_object_mut).into_iter().flatten();
    metrics.filter(|(key, _)| MATRICES.contains(&key.as_str())).map(|(_, matrix)| matrix)
}

pub(crate) fn shrink(record: &mut Value) -> Result<()> {
    for matrix in matrices(record).filter(|matrix| matrix.as_array().is_some_and(|rows| rows.len() > FEW_RANKS)) {
        let rows: Vec<Vec<f64>> = from_value(matrix.take())?;
        *matrix = to_value(&Square { ranks: rows.len(), cells: rows.concat() })?;
    }
    Ok(())
}

pub(crate) fn restored(mut record: Value) -> Result<Value> {
    for matrix in matrices(&mut record).filter(|matrix| matrix.is_object()) {
        let Square { ranks, cells } = from_value(matrix.take())?;
        intact((1..=MAX_RANKS).contains(&ranks) && cells.len() == ranks * ranks, "its confusion matrix is unsound")?;
        *matrix = cells.chunks(ranks).map(Value::from).collect();
    }
    Ok(record)
}
