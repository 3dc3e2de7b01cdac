//! What the transform has made of the user's columns, in their own words and levels.

use serde_json::Value;

use crate::model::Section;
use crate::table::{Features, Schema};
use crate::transform::{Feature, Transform};

/// So many terms or levels are listed from each end.
const SHOWN: usize = 20;

/// The words behind the score of one column of text.
#[derive(Clone, Debug)]
pub struct Words {
    /// The column's name.
    pub column: String,
    /// For each row, its words with their parts of the text's score, the strongest first.
    pub rows: Vec<Vec<(String, f64)>>,
}

/// The `most` strongest words of each row, for each column of text in `x`.
pub(crate) fn words(transform: &Transform, x: Features<'_>, most: usize) -> Vec<Words> {
    let of_column = |(column, feature): &(usize, Feature)| {
        let Feature::Text(score) = feature else { return None };
        let of_row = |row| score.by_word(x.text(row, *column)).into_iter().take(most).collect();
        Some(Words { column: x.name(*column).into_owned(), rows: (0..x.rows()).map(of_row).collect() })
    };
    transform.features().filter_map(of_column).collect()
}

pub(crate) fn describe(transform: &Transform, schema: &Schema) -> Vec<Section> {
    let (mut sections, mut uses) = (Vec::new(), Vec::<Vec<Value>>::new());
    for (column, feature) in transform.features() {
        let name = schema.name(*column);
        let by_value = |values: &[f64]| {
            let levels = schema.levels(*column).unwrap_or_default().iter().map(String::as_str);
            let mut levels: Vec<(&str, f64)> =
                levels.zip(values.iter().copied()).filter(|level| !level.1.is_nan()).collect();
            levels.sort_by(|a, b| b.1.total_cmp(&a.1));
            levels
        };
        let used_as = match feature {
            Feature::Nothing => "not itself, which did not help on the rows held out".to_owned(),
            Feature::Calendar(part) => format!("its {}", part.name()),
            Feature::Position(positions) => {
                let levels: Vec<&str> = by_value(positions).into_iter().rev().map(|(level, _)| level).collect();
                format!("its position, from 0, in {}", levels.join(" < "))
            }
            Feature::LevelScore(scores) => {
                sections.push(ends(&format!("Strongest levels of {name:?}"), "level", by_value(scores)));
                "the score of its level".to_owned()
            }
            Feature::Text(score) => {
                sections.push(ends(&format!("Strongest terms of {name:?}"), "term", score.ranked_terms()));
                "the score of its terms".to_owned()
            }
        };
        uses.push(vec![name.as_ref().into(), used_as.into()]);
    }
    let table = (!uses.is_empty()).then(|| Section::table("Derived features", &["column", "is used as"], uses));
    table.into_iter().chain(sections).collect()
}

/// The first and the last of `ranked`.
fn ends(title: &str, noun: &str, mut ranked: Vec<(&str, f64)>) -> Section {
    if ranked.len() > 2 * SHOWN {
        ranked.drain(SHOWN..ranked.len() - SHOWN);
    }
    Section::table(title, &[noun, "score"], ranked.into_iter().map(|(name, score)| vec![name.into(), score.into()]))
}
