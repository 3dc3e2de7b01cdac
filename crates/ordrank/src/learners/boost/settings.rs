//! The parameters, and their checked values.

use std::collections::BTreeMap;

use crate::params::{Domain, Parameter, Params};
use crate::{Error, Extended, Message, Result};

pub(super) const FIRST_BANDS: usize = 16;

pub(super) const PARAMETERS: &[Parameter] = &[
    Parameter::new(
        "rounds",
        Domain::Whole(1, 100_000),
        "100",
        "The number of trees. Unless it is set, early stopping chooses it by the cross-validated loss.",
    )
    .tuned(),
    Parameter::new(
        "leaves",
        Domain::Whole(2, 4096),
        "16",
        "The most leaves in a tree. Unless it is set, it grows with the number of rows, from 8 to 63.",
    )
    .tuned(),
    Parameter::new(
        "learning_rate",
        Domain::Positive(1.0),
        "0.05",
        "The shrinkage of each tree. Lower is slower, and often a little more accurate.",
    ),
    Parameter::new(
        "joint",
        Domain::Flag,
        "false",
        "Lets trees split on the cut too, so that an effect can differ along the scale. There is then no single score.",
    ),
    Parameter::new(
        "monotone",
        Domain::List,
        "",
        "Monotone constraints: columns whose rise may only raise the prediction (age:+) or only lower it (dose:-).",
    ),
    Parameter::new("l2", Domain::Real(0.0, f64::MAX), "2", "The L2 regularisation of the leaves' values.")
        .in_weights(1),
    Parameter::new(
        "min_leaf_weight",
        Domain::Real(0.0, f64::MAX),
        "8",
        "Four times the least sum of Hessians in a leaf: 8 is like XGBoost's min_child_weight of 2.",
    )
    .in_weights(1),
    Parameter::new("row_sample", Domain::Positive(1.0), "0.7", "The share of the rows that each tree is grown on."),
    Parameter::new("column_sample", Domain::Positive(1.0), "0.8", "The share of the columns that each tree may use."),
    Parameter::new(
        "random_splits",
        Domain::Flag,
        "false",
        "Tries one random split point in each column instead of all, as in extremely randomised trees.",
    ),
    Parameter::new("bins", Domain::Whole(2, 255), "255", "The most histogram bins of a numeric column."),
];

/// Which way the margins may move as a column rises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Trend {
    Free,
    Rising,
    Falling,
}

#[derive(Clone)]
pub(super) struct Settings {
    pub leaves: usize,
    pub learning_rate: f64,
    pub joint: bool,
    pub l2: f64,
    pub min_leaf_weight: f64,
    pub row_sample: f64,
    pub column_sample: f64,
    pub random_splits: bool,
    pub bins: usize,
    /// About the most [bands](super::bands) of a long scale.
    pub bands: usize,
    /// Whether small leaves may be [screened](super::screen), which finds only the best split points.
    pub screens: bool,
    /// By the table's columns.
    pub trends: BTreeMap<usize, Trend>,
    /// How a tree's values may move from cut to cut.
    pub cut_trend: Trend,
}

impl Settings {
    pub(super) fn new(params: &Params, examples: &Extended<'_>) -> Result<Self> {
        Ok(Self {
            leaves: params.whole("leaves"),
            learning_rate: params.real("learning_rate"),
            joint: params.flag("joint"),
            l2: params.real("l2"),
            min_leaf_weight: params.real("min_leaf_weight"),
            row_sample: params.real("row_sample"),
            column_sample: params.real("column_sample"),
            random_splits: params.flag("random_splits"),
            bins: params.whole("bins"),
            bands: FIRST_BANDS,
            screens: !params.flag("random_splits"),
            trends: trends(params.list("monotone"), examples)?,
            // Without a convex cost, counting is sound only if no yes follows a no.
            cut_trend: if examples.targets().is_convex() { Trend::Free } else { Trend::Falling },
        })
    }

    pub(super) fn with_narrower_bands(&self) -> Self {
        Self { bands: 3 * self.bands, ..self.clone() }
    }
}

/// `params` with `leaves` set. Small tables do best with small trees, and large ones need far fewer rounds of large trees.
pub(super) fn with_leaves_for(examples: &Extended<'_>, params: &Params) -> Result<Params> {
    if params.is_set("leaves") {
        return Ok(params.clone());
    }
    let rows: f64 = (0..examples.rows()).map(|row| examples.frequency(row)).sum();
    params.with("leaves", (rows.sqrt() / 3.0).clamp(8.0, 63.0).round())
}

fn trends(items: &[String], examples: &Extended<'_>) -> Result<BTreeMap<usize, Trend>> {
    let refuse = |problem: String| Error::input(Message::new("").setting("monotone").text(problem));
    let (schema, mut trends) = (examples.features().schema(), BTreeMap::new());
    for item in items {
        let (name, trend) = match item.rsplit_once(':').map(|(name, sign)| (name, sign.trim())) {
            Some((name, "+")) => (name, Trend::Rising),
            Some((name, "-")) => (name, Trend::Falling),
            _ => return Err(refuse(format!(" takes a column and a direction, as in age:+ or dose:-, not {item:?}"))),
        };
        let column = schema.find(name).map_err(|error| refuse(format!(" must name a feature, but {error}")))?;
        if schema.levels(column).is_some() {
            return Err(refuse(format!(" needs numbers, but {name:?} holds categories; code them as numbers")));
        }
        if trends.insert(column, trend).is_some_and(|earlier| earlier != trend) {
            return Err(refuse(format!(" gives {name:?} both directions; keep one")));
        }
    }
    Ok(trends)
}
