//! The trained model, as plain tables.

mod catalogue;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) use self::catalogue::Catalogue;
use super::choices::Choices;
use super::columns::{Columns, Other};
use super::fold_in::Evidence;
use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::message::listing;
use crate::model::{Frame, Model, Online, Recommender, Section};
use crate::{Classifier, Features, Result, Row};

/// No sound parameter comes near this, and below it no score overflows.
pub(super) const LARGEST: f32 = 1e9;

/// Users and items are in the order of their codes, and after them comes the one that stands for any unknown.
#[derive(Serialize, Deserialize)]
pub(crate) struct FactorModel {
    pub(super) columns: Columns,
    pub(super) factors: usize,
    pub(super) cuts: usize,
    /// For each user: the bias, the factors, and the rising thresholds.
    #[serde(with = "packed")]
    pub(super) users: Vec<f32>,
    /// For each item: the bias and the factors.
    #[serde(with = "packed")]
    pub(super) items: Vec<f32>,
    /// For each input from the other columns: what a unit of it adds to an item's bias and factors.
    #[serde(with = "packed")]
    pub(super) inputs: Vec<f32>,
    pub(super) catalogue: Option<Catalogue>,
    /// Models of format 1 have neither of these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) choices: Option<Choices>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) evidence: Option<Evidence>,
}

/// What an item's bias and factors add to a user's score.
#[inline]
pub(super) fn appeal(user: &[f32], item: &[f32]) -> f32 {
    let ((user_factors, user_factors_rest), (item_factors, item_factors_rest)) =
        (user[1..item.len()].as_chunks::<8>(), item[1..].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (user_factors, item_factors) in user_factors.iter().zip(item_factors) {
        (0..8).for_each(|lane| sums[lane] += user_factors[lane] * item_factors[lane]);
    }
    item[0]
        + sums.iter().sum::<f32>()
        + user_factors_rest.iter().zip(item_factors_rest).map(|(p, q)| p * q).sum::<f32>()
}

impl FactorModel {
    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let mut model: Self = from_value(saved)?;
        model.columns.restore(frame.schema)?;
        intact(model.factors <= 1 << 16 && model.cuts == frame.cuts(), "its factors do not fit its scale")?;
        let (columns, width) = (&model.columns, 1 + model.factors);
        let catalogue_fits = |catalogue: &Catalogue| {
            catalogue.items.len() == model.items.len()
                && catalogue.habits.len() == columns.user.known + 1
                && catalogue.items.iter().chain(&catalogue.habits).all(|value| value.abs() < LARGEST * LARGEST)
        };
        let sides = [columns.user.known + 1, columns.item.known + 1];
        let sized = model.users.len() == (columns.user.known + 1) * (width + model.cuts)
            && model.items.len() == (columns.item.known + 1) * width
            && model.inputs.len() == columns.inputs * width
            && model.catalogue.as_ref().is_none_or(catalogue_fits)
            && model.choices.as_ref().is_none_or(|choices| choices.fits(sides, model.factors, model.cuts))
            && model.evidence.as_ref().is_none_or(|evidence| evidence.fits(sides, model.factors, model.cuts));
        intact(sized && model.is_below(LARGEST), "its factors do not fit its users and items")?;
        Ok(model)
    }

    pub(super) fn is_below(&self, bound: f32) -> bool {
        // No early exit, so that the scan is vectorised.
        let bounded = |table: &[f32]| table.iter().fold(true, |all, value| all & (value.abs() < bound));
        bounded(&self.users) && bounded(&self.items) && bounded(&self.inputs)
    }

    pub(super) fn item(&self, code: usize) -> &[f32] {
        &self.items[code * (1 + self.factors)..][..=self.factors]
    }

    pub(super) fn user(&self, code: usize) -> &[f32] {
        let width = 1 + self.factors + self.cuts;
        &self.users[code * width..][..width]
    }

    /// Adds what some of the other columns say to an item's bias and factors.
    pub(super) fn add_inputs(&self, row: Row<'_>, others: &[Other], item: &mut [f32]) {
        self.columns.encode(row, others, |input, x| {
            let effects = &self.inputs[input * item.len()..];
            item.iter_mut().zip(effects).for_each(|(sum, effect)| *sum += x * effect);
        });
    }
}

impl Classifier for FactorModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let mut item = vec![0.0; 1 + self.factors];
        for (row, out) in (0..x.rows()).map(|row| x.row(row)).zip(out.chunks_mut(self.cuts)) {
            item.copy_from_slice(self.item(self.columns.item.code(row)));
            self.add_inputs(row, &self.columns.others, &mut item);
            let user = self.user(self.columns.user.code(row));
            let score = f64::from(user[0] + appeal(user, &item));
            out.iter_mut().zip(&user[item.len()..]).for_each(|(out, &theta)| *out = score - f64::from(theta));
        }
        Ok(())
    }
}

impl Model for FactorModel {
    fn recommender(&self) -> Option<&dyn Recommender> {
        Some(self)
    }

    fn online(&mut self) -> Option<&mut dyn Online> {
        self.evidence.is_some().then_some(self)
    }

    fn save(&self) -> Result<Value> {
        to_value(self)
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        let Columns { user, item, others, .. } = &self.columns;
        let mut facts =
            vec![("users", user.known.into()), ("items", item.known.into()), ("factors", self.factors.into())];
        if let Some(choices) = &self.choices {
            let liked = frame.scale.labels()[choices.liked + 1].as_str();
            facts.extend([("choice factors", choices.width().into()), ("liked from", liked.into())]);
        }
        let remembered =
            |other: &Other| self.catalogue.as_ref().is_some_and(|all| all.item_columns.contains(&other.column));
        for (title, of_items) in [("columns of the item", true), ("columns of the row", false)] {
            let chosen = others.iter().filter(|other| remembered(other) == of_items);
            let names: Vec<_> = chosen.map(|other| frame.schema.name(other.column)).collect();
            facts.extend((!names.is_empty()).then(|| (title, listing(names).into())));
        }
        let spread = |k: usize| {
            let mut own: Vec<f32> = (0..user.known.max(1)).map(|code| self.user(code)[1 + self.factors + k]).collect();
            own.sort_unstable_by(f32::total_cmp);
            let shared = self.user(user.known)[1 + self.factors + k];
            let numbers = [shared, own[own.len() / 10], own[own.len() * 9 / 10]].map(Value::from);
            [frame.scale.cut_name(k).into()].into_iter().chain(numbers).collect()
        };
        let columns = ["between", "shared", "10% of users below", "10% of users above"];
        vec![Section::facts("Factors", facts), Section::table("Thresholds", &columns, (0..self.cuts).map(spread))]
    }

    fn gives_log_odds(&self) -> bool {
        true
    }
}
