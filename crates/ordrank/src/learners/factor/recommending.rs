//! What a user would make of every item, and which items are alike.

use super::fold_in::Ratings;
use super::model::{FactorModel, appeal};
use crate::model::{Appraisal, Recommender};
use crate::numeric::softplus;
use crate::numeric::vectors::{add_scaled, dot};
use crate::{Error, Extended, Result};

/// The regression overstates how much likelier one choice is than another, so its chances count by this power.
const CHOICE_POWER: f32 = 2.0 / 3.0;
/// One item's choice factors are noisier than a user's sum of many, so a cosine needs more penalty than a chance does.
const SIMILARITY_RIDGE: f32 = 500.0;
/// An item with so many ratings has half the similarity that its factors show.
const DOUBT: f32 = 5.0;

impl FactorModel {
    /// Each item's bias and factors, with the effect of the columns that describe it. The unknown one is last.
    fn listed_items(&self) -> std::slice::Chunks<'_, f32> {
        self.catalogue.as_ref().map_or(&self.items, |all| &all.items).chunks(1 + self.factors)
    }
}

impl Recommender for FactorModel {
    fn identifier_columns(&self) -> [usize; 2] {
        [self.columns.user.column, self.columns.item.column]
    }

    fn appraise(&self, user: Option<usize>, more: Option<&Extended<'_>>) -> Result<Appraisal> {
        let (code, known) = (user.unwrap_or(self.columns.user.known), self.columns.item.known);
        let (mut user, habit) = (self.user(code).to_vec(), self.catalogue.as_ref().map_or(0.0, |all| all.habits[code]));
        let mut weight = self.evidence.as_ref().map_or(0.0, |evidence| evidence.users.ratings[code]);
        let mut choice_factors = self.choices.as_ref().map_or_else(Vec::new, |choices| choices.user(code).to_vec());
        if let Some(examples) = more {
            let evidence = self.evidence.as_ref().ok_or_else(|| {
                Error::input("this model was saved by an earlier release, and cannot take in ratings; train it again")
            })?;
            let (mut ratings, unit) = (Ratings::new(examples, self.factors), evidence.weight_units[1]);
            for row in 0..examples.rows() {
                let item =
                    Some(examples.features().row(row).get(0)).filter(|v| *v >= 0.0).map_or(known, |v| v as usize);
                self.listed_items().nth(item).inspect(|item| ratings.add_of_item(row, item, habit));
                self.choices.iter().for_each(|choices| add_scaled(&mut choice_factors, 1.0, choices.item(item)));
            }
            user = evidence.fold_in(&evidence.users, &user, weight, &ratings, unit);
            weight += (ratings.weight() / unit) as f32;
        }

        let scores: Vec<f32> =
            self.listed_items().take(known).map(|item| user[0] + habit + appeal(&user, item)).collect();
        let thresholds = user.split_off(1 + self.factors);
        let merits = self.choices.as_ref().zip(self.evidence.as_ref()).map(|(choices, evidence)| {
            let liking = scores.iter().map(|score| -softplus(f64::from(thresholds[choices.liked] - score)) as f32);
            let chances = choices.chances(&choice_factors, weight, &evidence.items.ratings);
            liking.zip(chances).map(|(liking, chance)| liking + CHOICE_POWER * chance.max(1e-30).ln()).collect()
        });
        Ok(Appraisal { scores, thresholds, merits })
    }

    /// The mean of the cosines of the factors and of the choice factors, shrunk for items with few ratings.
    fn similarities(&self, item: usize) -> Vec<f32> {
        let factors = || self.listed_items().take(self.columns.item.known).map(|item| &item[1..]);
        let mut views: Vec<(f32, Vec<f32>)> = Vec::new();
        views.extend((self.factors > 0).then(|| (1.0, cosines(factors(), item, &vec![1.0; self.factors]))));
        views.extend(self.choices.as_ref().map(|choices| {
            let kept: Vec<f32> = choices.shrinkage(SIMILARITY_RIDGE).collect();
            (choices.trust, cosines(choices.items.chunks(choices.width()), item, &kept))
        }));
        let total = views.iter().map(|(weight, _)| weight).sum::<f32>().max(1.0);
        let trust = |item: usize| {
            self.evidence.as_ref().map_or(1.0, |all| all.items.ratings[item] / (all.items.ratings[item] + DOUBT))
        };
        let mean = |other: usize| views.iter().map(|(weight, view)| weight * view[other]).sum::<f32>() / total;
        (0..self.columns.item.known).map(|other| mean(other) * (trust(item) * trust(other)).sqrt()).collect()
    }
}

/// The cosine of each vector with the one at `own`, where the dimensions have `weights`. It is zero beside a zero vector.
fn cosines<'a>(vectors: impl Iterator<Item = &'a [f32]> + Clone, own: usize, weights: &[f32]) -> Vec<f32> {
    let weighted = |vector: &[f32]| vector.iter().zip(weights).map(|(x, weight)| x * weight).collect::<Vec<_>>();
    let own = vectors.clone().nth(own).unwrap_or_default();
    let (direction, own_length) = (weighted(own), dot(&weighted(own), own).sqrt());
    let cosine = |vector: &[f32]| dot(&direction, vector) / (own_length * dot(&weighted(vector), vector).sqrt());
    vectors.map(cosine).map(|cosine| if cosine.is_finite() { cosine.clamp(-1.0, 1.0) } else { 0.0 }).collect()
}
