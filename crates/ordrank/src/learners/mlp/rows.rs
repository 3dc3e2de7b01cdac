//! The training rows, encoded once for all networks.

use super::inputs::Encoded;
use super::statistics::ColumnStatistics;
use crate::model::BATCH;
use crate::{Context, Extended, Features, Result};

pub(super) struct EncodedRows<'a> {
    pub examples: Extended<'a>,
    pub statistics: ColumnStatistics,
    pub encoded: Encoded,
}

impl<'a> EncodedRows<'a> {
    pub fn new(examples: Extended<'a>, cx: &Context) -> Result<Self> {
        let (statistics, mut encoded) = (ColumnStatistics::new(&examples, cx)?, Encoded::default());
        for batch in batches(examples.features()) {
            statistics.inputs.encode(batch, &mut encoded);
            cx.check()?;
        }
        Ok(Self { examples, statistics, encoded })
    }
}

pub(super) fn batches(features: Features<'_>) -> impl Iterator<Item = Features<'_>> {
    (0..features.rows()).step_by(BATCH).map(move |first| features.slice(first..features.rows().min(first + BATCH)))
}
