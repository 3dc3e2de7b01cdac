//! The confusion matrices of a long scale, which are mostly zeros, as their other cells.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{from_value, to_value, varints};
use crate::Result;
use crate::error::intact;
use crate::scale::MAX_RANKS;

/// Up to so many ranks, a matrix stays as people can read it.
const FEW_RANKS: usize = 30;
const MATRICES: [&str; 2] = ["confusion", "confusion_cost"];

#[derive(Serialize, Deserialize)]
struct Sparse {
    ranks: usize,
    /// The zeros before each value, row after row.
    #[serde(with = "varints")]
    gaps: Vec<u32>,
    values: Vec<f64>,
}

fn matrices(record: &mut Value) -> impl Iterator<Item = &mut Value> {
    let metrics = record.get_mut("held_out").and_then(Value::as_object_mut).into_iter().flatten();
    metrics.filter(|(key, _)| MATRICES.contains(&key.as_str())).map(|(_, matrix)| matrix)
}

pub(crate) fn shrink_confusions(record: &mut Value) -> Result<()> {
    for matrix in matrices(record).filter(|matrix| matrix.as_array().is_some_and(|rows| rows.len() > FEW_RANKS)) {
        let rows: Vec<Vec<f64>> = from_value(matrix.take())?;
        let (mut sparse, mut next) = (Sparse { ranks: rows.len(), gaps: Vec::new(), values: Vec::new() }, 0);
        for (at, &value) in (0..).zip(rows.iter().flatten()).filter(|cell| *cell.1 != 0.0) {
            sparse.gaps.push(at - std::mem::replace(&mut next, at + 1));
            sparse.values.push(value);
        }
        *matrix = to_value(&sparse)?;
    }
    Ok(())
}

pub(crate) fn with_whole_confusions(mut record: Value) -> Result<Value> {
    for matrix in matrices(&mut record).filter(|matrix| matrix.is_object()) {
        let Sparse { ranks, gaps, values } = from_value(matrix.take())?;
        let end: u64 = gaps.iter().map(|&gap| u64::from(gap) + 1).sum();
        let fits = (1..=MAX_RANKS).contains(&ranks) && gaps.len() == values.len() && end <= (ranks * ranks) as u64;
        intact(fits, "its confusion matrix is unsound")?;
        let (mut cells, mut next) = (vec![0.0; ranks * ranks], 0);
        for (gap, value) in gaps.into_iter().zip(values) {
            next += gap as usize + 1;
            cells[next - 1] = value;
        }
        *matrix = cells.chunks(ranks).map(Value::from).collect();
    }
    Ok(record)
}
