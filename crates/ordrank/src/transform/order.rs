//! The order of a feature's levels: as declared, or as bands of numbers and the answers of a questionnaire have it.

use crate::scale::bands;
use crate::spelling::fold;

/// Steps are parted by `<`, and spellings of one step by `|`. `-` and `+` stand for a pair of [`POLES`].
const SCALES: &[&str] = &[
    "extremely -|completely -|totally -|terrible<strongly -|very -|much -<-<somewhat -|slightly -|fairly -|rather -<\
     neutral|neither|neither + nor -|neither - nor +|undecided|medium|mid|med|moderate|fair|average|same|about the same<\
     somewhat +|slightly +|fairly +|rather +<+<strongly +|very +|much +<extremely +|completely +|totally +|excellent",
    "not at all +|not + at all|not +<not very +|not so +|not too +<slightly +<somewhat +<moderately +|fairly +<+|quite +<\
     very +<extremely +",
    "not at all<a little|a little bit|slightly<somewhat<moderately<quite a bit|quite<very|very much|a lot<extremely",
    "never<almost never|hardly ever<rarely|seldom<occasionally<sometimes<often|frequently<\
     very often|usually|most of the time<almost always<always",
    "never<yearly<monthly<weekly<daily",
    "none|absent<minimal<mild<moderate<severe<very severe",
];
#[rustfmt::skip]
const POLES: &[[&str; 2]] = &[
    ["disagree", "agree"], ["dissatisfied", "satisfied"], ["unsatisfied", "satisfied"], ["unlikely", "likely"],
    ["unimportant", "important"], ["unhappy", "happy"], ["oppose", "support"], ["difficult", "easy"], ["poor", "good"],
    ["bad", "good"], ["low", "high"], ["small", "large"], ["negative", "positive"], ["worse", "better"],
];
const NO_ANSWERS: &[&str] = &[
    "don't know",
    "don’t know",
    "dont know",
    "not applicable",
    "prefer not to say",
    "no answer",
    "refused",
    "unknown",
];

/// The position of each level, if their spelling leaves no doubt of their order. A level that is no answer has none.
pub(super) fn natural_positions(levels: &[String]) -> Option<Vec<f64>> {
    let answers: Vec<String> = levels.iter().filter(|level| !NO_ANSWERS.contains(&&*fold(level))).cloned().collect();
    // Two levels gain nothing from an order.
    let order = (answers.len() > 2).then(|| bands::in_order(&answers).or_else(|| on_a_scale(&answers)))??;
    let position = |level| order.iter().position(|known| known == level).map_or(f64::NAN, |at| at as f64);
    Some(levels.iter().map(position).collect())
}

fn on_a_scale(answers: &[String]) -> Option<Vec<String>> {
    let in_order = |scale: String| {
        let step = |answer: &String| {
            let words = fold(answer).replace(['_', '-'], " ");
            scale.split('<').position(|step| step.split('|').any(|spelling| spelling == words))
        };
        let mut steps =
            answers.iter().map(|answer| Some((step(answer)?, answer.clone()))).collect::<Option<Vec<_>>>()?;
        steps.sort_unstable();
        steps.is_sorted_by(|a, b| a.0 < b.0).then(|| steps.into_iter().map(|(_, answer)| answer).collect())
    };
    let spelt = |scale: &'static &str| POLES.iter().map(|[low, high]| scale.replace('-', low).replace('+', high));
    SCALES.iter().flat_map(spelt).find_map(in_order)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(levels: &str) -> Option<String> {
        let found = natural_positions(&levels.split(',').map(str::to_owned).collect::<Vec<_>>())?;
        Some(found.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
    }

    #[test]
    fn answers_and_bands_are_ordered_and_other_words_are_not() {
        for (levels, wanted) in [
            ("Agree,Disagree,Neither agree nor disagree,Strongly agree,Strongly disagree", Some("3,1,2,4,0")),
            ("always,Don't know,never,sometimes", Some("2,NaN,0,1")),
            ("excellent,fair,good,poor,very_good", Some("4,1,2,0,3")),
            ("not at all important,somewhat important,very important", Some("0,1,2")),
            ("10-19,20+,<10", Some("1,2,0")),
            ("agree,good,high", None),
            ("low,medium,mid,high", None),
            ("blue,green,red", None),
            ("01,02,03", None),
        ] {
            assert_eq!(positions(levels).as_deref(), wanted, "{levels}");
        }
    }
}
