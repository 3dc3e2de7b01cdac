//! One plain fit, and the choice of the epochs on held-out rows.

use rayon::prelude::*;

use super::descent::Descent;
use super::fold_in::{Evidence, Ratings, Side};
use super::grid::Seating;
use super::model::{Catalogue, FactorModel, appeal};
use super::rules::Rules;
use super::stretch::Stretch;
use crate::model::{Fold, margins_of};
use crate::numeric::vectors::add_scaled;
use crate::numeric::{softplus, spread};
use crate::params::Params;
use crate::{Context, Extended, Result};

/// Where the held-out rows are looked at. Each doubling of the epochs gains about as much, so the gaps grow.
const STOPS: [usize; 11] = [2, 4, 6, 9, 13, 18, 25, 35, 50, 70, 100];
/// From this many rows on, the search ends at `MOST_EPOCHS_WHEN_LARGE`.
const LARGE: usize = 5_000_000;
const MOST_EPOCHS_WHEN_LARGE: usize = 25;
/// The factors start small, and the loss may stand still for this long before they take hold.
const LEAST_EPOCHS_TRIED: usize = 18;
/// A stop that lowers the loss by a smaller share than this is the last.
const LEAST_GAIN: f64 = 2e-4;
/// The rows on which the Hessian of a typical rating is measured.
const TYPICAL_ROWS: usize = 1024;

pub(super) fn fit(
    examples: Extended<'_>,
    params: &Params,
    stretch: Option<Stretch>,
    cx: &Context,
) -> Result<FactorModel> {
    let epochs = params.whole("epochs");
    let stage = cx.stage("fitting factors", epochs * examples.rows());
    let mut descent = Descent::new(examples, params, false, cx)?;
    descent.advance_to(epochs, &stage, cx)?;
    let mut model = FactorModel { choices: descent.take_choices(), ..descent.model()? };
    stretch.inspect(|stretch| stretch.apply_to_model(&mut model));
    let (catalogue, evidence) = (Catalogue::new(&model, &examples, cx)?, Some(evidence(&model, &descent)));
    Ok(FactorModel { catalogue, evidence, ..model })
}

/// What later ratings are weighed against.
fn evidence(model: &FactorModel, descent: &Descent<'_>) -> Evidence {
    let Rules { examples, l2, threshold_l2, units, .. } = &descent.rules;
    let sizes = [1 + model.factors + model.cuts, 1 + model.factors];
    let (mut sums, mut weight) = (sizes.map(|size| vec![0.0; size * size]), 0.0);
    for row in spread(examples.rows().min(TYPICAL_ROWS), examples.rows()) {
        let values = examples.features().row(row);
        let (user, item) = (model.user(model.columns.user.code(values)), model.item(model.columns.item.code(values)));
        let mut inputs = vec![0.0; item.len()];
        model.add_inputs(values, &model.columns.others, &mut inputs);
        let [mut of_user, mut of_item] = [(); 2].map(|()| Ratings::new(examples, model.factors));
        of_item.add_by_user(row, user, appeal(user, &inputs));
        of_item.add_hessian(item, units.per_step, &mut sums[1]);
        add_scaled(&mut inputs, 1.0, item);
        of_user.add_of_item(row, &inputs, 0.0);
        of_user.add_hessian(user, units.per_step, &mut sums[0]);
        weight += examples.weight(row);
    }
    let side = |sums: &[f64], seating: &Seating| Side {
        ratings: seating.weights(),
        hessian: sums.iter().map(|sum| (sum / weight) as f32).collect(),
    };
    Evidence {
        weight_units: examples.targets().units(),
        per_step: units.per_step,
        l2: *l2,
        threshold_l2: *threshold_l2,
        users: side(&sums[0], &descent.grid.users),
        items: side(&sums[1], &descent.grid.items),
    }
}

/// Advances the folds together, and gives the best number of epochs with its out-of-fold margins.
pub(super) fn cross_fit(folds: &[Fold<'_>], params: &Params, cx: &Context) -> Result<(usize, Vec<f64>)> {
    let stops: Vec<usize> = match folds[0].train.rows() {
        _ if params.is_set("epochs") => vec![params.whole("epochs")],
        LARGE.. => STOPS.into_iter().filter(|&stop| stop <= MOST_EPOCHS_WHEN_LARGE).collect(),
        _ => STOPS.to_vec(),
    };
    let rows: usize = folds.iter().map(|fold| fold.train.rows()).sum();
    let name = format!("fitting folds with l2 = {}", params.text("l2"));
    let stage = cx.stage(&name, stops[stops.len() - 1] * rows);
    let descents = folds.par_iter().map(|fold| Descent::new(fold.train, params, true, cx));
    let mut descents: Vec<Descent<'_>> = descents.collect::<Result<_>>()?;
    let (mut best, mut least_loss) = (None, f64::INFINITY);
    for epochs in stops {
        let advance = |(descent, fold): (&mut Descent<'_>, &Fold<'_>)| {
            descent.advance_to(epochs, &stage, cx)?;
            let margins = margins_of(&descent.model()?, fold.held_out.features(), fold.held_out.cuts(), cx)?;
            Ok((loss(&fold.held_out, &margins), margins))
        };
        let (losses, margins): (Vec<f64>, Vec<Vec<f64>>) =
            descents.par_iter_mut().zip(folds).map(advance).collect::<Result<_>>()?;
        let loss: f64 = losses.iter().sum();
        let gained = loss < least_loss * (1.0 - LEAST_GAIN);
        if loss < least_loss || best.is_none() {
            (best, least_loss) = (Some((epochs, margins.concat())), loss);
        }
        if !gained && epochs >= LEAST_EPOCHS_TRIED {
            break;
        }
    }
    Ok(best.unwrap_or_default())
}

/// The training loss, which moves more smoothly from one stop to the next than the cost does.
fn loss(examples: &Extended<'_>, margins: &[f64]) -> f64 {
    let questions = (0..examples.rows()).flat_map(|row| examples.questions(row)).zip(margins);
    questions.map(|(question, &margin)| question.weight * softplus(if question.above { -margin } else { margin })).sum()
}
