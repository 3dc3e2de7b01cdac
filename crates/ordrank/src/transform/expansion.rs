//! Texts as their terms, for a learner that takes them. It learns a slope for each, and then hands those over, so that
//! every saved model reads a text as one number.

use super::text::TextScore;
use super::vocabulary::Vocabulary;
use super::{Feature, Transform};
use crate::{Features, Table};

impl Transform {
    /// Gives a column of text its terms, which have no slopes yet.
    pub(crate) fn add_text(&mut self, column: usize, vocabulary: Vocabulary) {
        self.replace(column, Feature::Text(Box::new(TextScore { slopes: vec![0.0; vocabulary.len()], vocabulary })));
    }

    /// The terms of all its texts.
    pub(crate) fn terms(&self) -> usize {
        self.texts().map(|(_, score)| score.vocabulary.len()).sum()
    }

    /// As [`apply`](Self::apply), with zero for each text's score, and its terms after all other columns.
    pub(crate) fn expand(&self, x: Features<'_>) -> Option<Table<'static>> {
        let mut table = self.apply(x)?;
        if self.terms() == 0 {
            return Some(table);
        }
        self.texts().for_each(|(column, _)| table.set_column(column, std::iter::repeat(0.0)));
        let others = table.features();
        let entries = |row: usize| {
            let (mut entries, mut first) = (Vec::from_iter(others.row(row).entries()), others.width());
            for (column, TextScore { vocabulary, .. }) in self.texts() {
                let terms = vocabulary.weigh(x.text(row, column)).into_iter();
                entries.extend(terms.map(|(term, weight)| (first + term as usize, f64::from(weight))));
                first += vocabulary.len();
            }
            entries
        };
        Some(Table::of_rows(others.schema().with_terms(self.terms()), true, (0..x.rows()).map(entries)))
    }

    /// `slopes` gets the columns of text, and gives those of all their terms.
    pub(crate) fn take_over_terms(&mut self, slopes: impl FnOnce(&[usize]) -> Vec<f64>) {
        let mut slopes = slopes(&Vec::from_iter(self.texts().map(|(column, _)| column))).into_iter();
        for (_, feature) in &mut self.replaced {
            if let Feature::Text(score) = feature {
                score.slopes.iter_mut().zip(&mut slopes).for_each(|(own, slope)| *own = slope as f32);
            }
        }
    }

    fn texts(&self) -> impl Iterator<Item = (usize, &TextScore)> {
        self.replaced.iter().filter_map(|(column, feature)| match feature {
            Feature::Text(score) => Some((*column, &**score)),
            _ => None,
        })
    }
}
