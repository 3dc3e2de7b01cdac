//! C4.5 (Quinlan 1993, with the rule for numbers of 1996) on the extended examples (x, k).
//!
//! A node holds some rows and a range of cuts, so a row stands for all its copies at once.

mod cases;
mod explain;
mod grow;
mod model;
mod prune;
mod split;

use model::{Test, Tree};
use serde_json::Value;

use crate::model::{About, Algorithm, Footprint, Frame, Model};
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Extended, Message, Result};

static ABOUT: About = About {
    name: "c45",
    class: "OrdinalC45",
    summary: "One pruned C4.5 decision tree, where the cut k is one more column.",
    input: "Numbers, categories and missing values, dense or sparse; up to about a million rows.",
    parameters: &[
        Parameter::new(
            "confidence",
            Domain::Real(1e-9, 0.5),
            "0.25",
            "The confidence level of the error estimates that prune the tree. Lower prunes more.",
        ),
        Parameter::new(
            "min_cases",
            Domain::Positive(f64::MAX),
            "2",
            "The weight of questions that at least two branches of a split must have.",
        )
        .in_weights(1),
        Parameter::new("prune", Domain::Flag, "true", "Prune the tree by its estimated errors."),
    ],
};

pub(super) struct C45;

impl Algorithm for C45 {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        // Pruning counts cases. Whoever gives `min_cases` in whole weights has said what one is.
        let unit = examples.targets().weight_unit();
        let is_whole = |row: usize| (examples.weight(row) * unit + 1e-6).fract() < 2e-6;
        let cases = if params.is_set("min_cases") && (0..examples.rows()).all(is_whole) { unit } else { 1.0 };
        let questions = cases::Questions::new(examples, cases);
        let mut tree = grow::grow(&questions, cases * params.real("min_cases"), cx)?;
        if params.flag("prune") {
            prune::prune(&mut tree, &questions, params.real("confidence"), cx)?;
        }
        let tree = tree.flatten();
        if tree.nodes.iter().all(|node| matches!(node.split, None | Some((Test::Cut(_), _)))) {
            let note = Message::new("the tree tests no column, so every row gets the same rank; with few rows, lower ");
            cx.note(note.setting("min_cases"));
        }
        Ok(Box::new(tree))
    }

    fn footprint(&self, _: &Params) -> Footprint {
        Footprint::OF_SPLITS
    }

    fn needs_bounds(&self) -> bool {
        false
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(Tree::load(saved, frame)?))
    }
}
