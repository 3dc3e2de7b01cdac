//! A text as one number: the weighted sum of its terms.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::terms::{each_term, words};
use super::vocabulary::Vocabulary;
use crate::format::packed;
use crate::spelling::fold;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TextScore {
    pub(super) vocabulary: Vocabulary,
    /// One for each term.
    #[serde(with = "packed")]
    pub(super) slopes: Vec<f32>,
}

impl TextScore {
    pub(crate) fn of(&self, text: &str) -> f64 {
        self.parts(text).map(|(_, part)| part).sum()
    }

    /// Each word of a text with its part of the score, the strongest first. A pair's part is shared by its two words.
    pub(crate) fn by_word(&self, text: &str) -> Vec<(String, f64)> {
        let (folded, parts) = (fold(text), HashMap::<u32, f64>::from_iter(self.parts(text)));
        let (words, mut sources) = (words(&folded), Vec::new());
        each_term(&words, |family, term, from| {
            sources.extend(
                self.vocabulary.number(family, term).into_iter().flat_map(|n| from.clone().map(move |at| (n, at))),
            );
        });
        sources.sort_unstable();
        let mut sums = HashMap::<&str, f64>::new();
        for same in sources.chunk_by(|a, b| a.0 == b.0) {
            same.iter()
                .for_each(|(number, at)| *sums.entry(words[*at]).or_default() += parts[number] / same.len() as f64);
        }
        let mut sums: Vec<(String, f64)> = sums.into_iter().map(|(word, sum)| (word.to_owned(), sum)).collect();
        sums.sort_unstable_by(|a, b| b.1.abs().total_cmp(&a.1.abs()).then_with(|| a.0.cmp(&b.0)));
        sums
    }

    /// Each word and pair with the score of a text that has nothing else, the highest first.
    pub(crate) fn ranked_terms(&self) -> Vec<(&str, f64)> {
        let terms = self.vocabulary.words_and_pairs().iter().filter(|term| !term.is_empty());
        let mut terms: Vec<(&str, f64)> = terms.map(|term| (term.as_str(), self.of(term))).collect();
        terms.sort_by(|a, b| b.1.total_cmp(&a.1));
        terms
    }

    pub(super) fn is_sound(&self) -> bool {
        self.vocabulary.is_sound()
            && self.slopes.len() == self.vocabulary.len()
            && self.slopes.iter().all(|slope| slope.is_finite())
    }

    fn parts(&self, text: &str) -> impl Iterator<Item = (u32, f64)> {
        let part = |(number, weight): (u32, f32)| (number, f64::from(weight) * f64::from(self.slopes[number as usize]));
        self.vocabulary.weigh(text).into_iter().map(part)
    }
}
