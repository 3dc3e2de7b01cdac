//! The first batch of a stream.

use super::Trainer;
use crate::updating::refusal;
use crate::validation::progressive::Progressive;
use crate::{Context, Dataset, Ranker, Result};

impl Trainer {
    /// Whether an [`Updater`](crate::Updater) can teach its rankers more rows.
    pub fn is_online(&self) -> bool {
        self.algorithm().is_online()
    }

    /// Trains a ranker on the first batch of a stream.
    ///
    /// `prank` takes the rows once and in order, as it will the later ones, so a single row on a declared scale will do.
    /// For `factor` this is [`fit`](Self::fit).
    pub fn start(&self, data: &Dataset<'_>, cx: &Context) -> Result<Ranker> {
        if !self.is_online() {
            return Err(refusal(self.name()));
        }
        let Some(params) = self.algorithm().one_pass(&self.params) else { return self.fit(data, cx) };
        let trainer = Self { params: params?, is_first_batch: true, ..self.clone().folds(0) };
        trainer.with_plan(data, None, cx, |plan| {
            let (examples, algorithm) = (&plan.examples, trainer.algorithm());
            super::memory::check(algorithm.footprint(&trainer.params), examples, &[])?;
            let (model, margins) = algorithm.fit_progressively(examples, &trainer.params, cx)?;
            let mut ranker = trainer.assemble(data, plan, examples, model, &trainer.params, cx)?;
            let mut progressive = Progressive::new(&data.scale, 0);
            ranker.calibration = progressive.add(examples, &margins, &data.scale);
            if let Some(metrics) = progressive.metrics(examples.targets().is_for_kappa) {
                ranker.record.judge_progressively(metrics);
            }
            ranker.progressive = Some(progressive);
            Ok(ranker)
        })
    }
}
