//! Passes over the training rows, and over the rows that come later.

use rand::seq::SliceRandom;

use super::model::{PRankModel, State};
use super::perceptron::Perceptron;
use super::rows::{Reader, Rows, Scaling};
use crate::error::intact;
use crate::model::Online;
use crate::params::Params;
use crate::table::Schema;
use crate::transform::FARTHEST;
use crate::{Context, Encoder, Error, Extended, Result};

const ROWS_A_REPORT: usize = 1024;
/// A column gains no categories beyond this many, so that one of identifiers cannot fill the memory.
const MOST_LEVELS: usize = 10_000;

/// Each row's margins just before it is learned are appended to `margins`, if there are any.
pub(super) fn fit(
    examples: &Extended<'_>,
    params: &Params,
    mut margins: Option<&mut Vec<f64>>,
    cx: &Context,
) -> Result<PRankModel> {
    let encoder = Encoder::fit(examples, params.flag("standardize"));
    let mut scaling = Scaling::new(examples, &encoder, params.flag("standardize"));
    let rows = Rows::new(examples, &encoder, &mut scaling, cx)?;
    let (mut perceptron, mut paid) = (Perceptron::new(encoder.width(), examples.cuts(), params.flag("average")), 0.0);
    let (mut order, mut rng): (Vec<usize>, _) = ((0..examples.rows()).collect(), cx.rng(0));
    let stage = cx.stage("learning online", params.whole("epochs") * order.len());
    for _ in 0..params.whole("epochs") {
        if params.flag("shuffle") {
            order.shuffle(&mut rng);
        }
        for batch in order.chunks(ROWS_A_REPORT) {
            for &row in batch {
                if let Some(margins) = &mut margins {
                    perceptron.predict(rows.entries(row), margins);
                }
                paid += perceptron.learn(examples, row, rows.entries(row));
            }
            stage.advance(batch.len())?;
        }
    }
    Ok(PRankModel::new(encoder, State { perceptron, scaling, weight_units: examples.targets().units() }, paid))
}

impl Online for PRankModel {
    fn weight_units(&self) -> [f64; 2] {
        self.state.as_ref().map_or([1.0; 2], |state| state.weight_units)
    }

    fn open_columns(&self, schema: &Schema) -> Vec<(usize, usize)> {
        let categories = (0..schema.fields().len()).filter(|&column| schema.levels(column).is_some());
        categories.map(|column| (column, MOST_LEVELS)).collect()
    }

    fn learn(&mut self, examples: &Extended<'_>, _: bool, cx: &Context) -> Result<Option<Vec<f64>>> {
        let Some(mut state) = self.state.clone() else { return Ok(None) };
        let mut encoder = self.linear.encoder().with_terms(examples.features().schema().terms().len());
        let State { perceptron, scaling, .. } = &mut state;
        intact(scaling.fits(encoder.width()), "its perceptron does not fit its terms")?;
        for (at, count) in encoder.add_levels(examples.features().schema()) {
            perceptron.insert(at, count);
            scaling.insert(at, count);
        }
        let (mut reader, mut paid) = (Reader::new(&encoder, scaling), self.paid);
        let mut blank =
            Vec::from_iter(encoder.blank_columns().filter(|&column| scaling.is_unused(encoder.start(column))));
        let mut margins = Vec::with_capacity(examples.rows() * examples.cuts());
        for row in 0..examples.rows() {
            cx.check()?;
            let values = examples.features().row(row);
            // A column that has only been missing is centred on its first value, as if that had come in a first batch.
            for column in blank.extract_if(.., |column| values.get(*column).abs() > 0.0) {
                encoder.set_mean(column, values.get(column).clamp(-FARTHEST, FARTHEST));
                scaling.centres[encoder.start(column)] = values.get(column).clamp(-FARTHEST, FARTHEST);
                reader = Reader::new(&encoder, scaling);
            }
            let deviations = reader.read(&encoder, values, &scaling.centres);
            perceptron.predict(scaling.scaled(deviations), &mut margins);
            scaling.refine(deviations);
            paid += perceptron.learn(examples, row, scaling.scaled(deviations));
        }
        let learned = Self::new(encoder, state, paid);
        if !(learned.norm + learned.paid).is_finite() || margins.iter().any(|margin| !margin.is_finite()) {
            return Err(Error::input("these rows leave the model no finite answers; check their weights and costs"));
        }
        *self = learned;
        Ok(Some(margins))
    }
}
