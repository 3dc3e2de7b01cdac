//! The training rows, encoded once for all networks.

use super::inputs::Encoded;
use super::survey::Survey;
use crate::model::BATCH;
use crate::{Context, Extended, Features, Result};

pub(super) struct Material<'a> {
    pub examples: Extended<'a>,
    pub survey: Survey,
    pub encoded: Encoded,
}

impl<'a> Material<'a> {
    pub fn new(examples: Extended<'a>, cx: &Context) -> Result<Self> {
        let (survey, mut encoded) = (Survey::new(&examples, cx)?, Encoded::default());
        for batch in batches(examples.features()) {
            survey.inputs.encode(batch, &mut encoded);
            cx.check()?;
        }
        Ok(Self { examples, survey, encoded })
    }
}

pub(super) fn batches(features: Features<'_>) -> impl Iterator<Item = Features<'_>> {
    (0..features.rows()).step_by(BATCH).map(move |first| features.slice(first..features.rows().min(first + BATCH)))
}
