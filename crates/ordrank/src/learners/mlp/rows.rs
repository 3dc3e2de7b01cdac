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
        Self::encode(examples, ColumnStatistics::new(&examples, cx)?, cx)
    }

    /// The same rows with the values of a fold, if it has its own.
    pub fn of_fold(&self, train: Features<'a>, cx: &Context) -> Result<Option<Self>> {
        let own = || Self::encode(self.examples.with_values(train), self.statistics.clone(), cx);
        (!train.shares_table_with(self.examples.features())).then(own).transpose()
    }

    fn encode(examples: Extended<'a>, statistics: ColumnStatistics, cx: &Context) -> Result<Self> {
        let mut encoded = Encoded::default();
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
