//! The learners that `auto` may blend, and the data for which each is too slow.

use crate::learners::boost::Boost;
use crate::learners::kernel::KernelLearner;
use crate::learners::logistic::Logistic;
use crate::learners::mlp::Mlp;
use crate::message::listing;
use crate::model::Algorithm;
use crate::params::Params;
use crate::{Error, Extended, Message, Result};

pub(super) struct Member {
    pub name: &'static str,
    pub algorithm: &'static dyn Algorithm,
    settings: &'static [(&'static str, &'static str)],
    suits: fn(&Size) -> bool,
    /// It is worth trying only once the others have shown that the labels are nearly free of noise.
    pub needs_clean_labels: bool,
}

/// The slowest come first, so that threads finish together.
static MEMBERS: &[Member] = &[
    Member {
        name: "joint-boost",
        algorithm: &Boost,
        settings: &[("joint", "true")],
        suits: |size| size.questions <= 20_000_000 && size.width <= 2000,
        needs_clean_labels: false,
    },
    Member {
        name: "mlp",
        algorithm: &Mlp,
        settings: &[],
        suits: |size| size.rows <= 500_000 && size.width <= 2000,
        needs_clean_labels: false,
    },
    // It would keep training rows in the model, so it joins only when it is named.
    Member {
        name: "svor",
        algorithm: &KernelLearner::Svor,
        settings: &[("tol", "0.01")],
        suits: |_| false,
        needs_clean_labels: false,
    },
    Member {
        name: "random-boost",
        algorithm: &Boost,
        settings: &[("joint", "true"), ("random_splits", "true"), ("column_sample", "1"), ("learning_rate", "0.08")],
        suits: Size::is_modest,
        needs_clean_labels: false,
    },
    Member {
        name: "boost",
        algorithm: &Boost,
        settings: &[],
        suits: |size| !size.is_modest(),
        needs_clean_labels: false,
    },
    Member { name: "logistic", algorithm: &Logistic, settings: &[], suits: |_| true, needs_clean_labels: false },
    // Labels that follow from a rule have no noise to guard against, and penalties only hide their exceptions.
    Member {
        name: "rule-boost",
        algorithm: &Boost,
        settings: &[
            ("joint", "true"),
            ("leaves", "6"),
            ("learning_rate", "0.2"),
            ("l2", "0.02"),
            ("min_leaf_weight", "0.05"),
            ("row_sample", "0.9"),
            ("column_sample", "1"),
        ],
        suits: Size::is_modest,
        needs_clean_labels: true,
    },
];

struct Size {
    rows: usize,
    questions: usize,
    width: usize,
}

impl Size {
    /// Small enough for two joint boosters, beside which the threshold form adds nothing.
    fn is_modest(&self) -> bool {
        self.questions <= 1_000_000 && self.width <= 2000
    }
}

impl Member {
    /// The members that the user named, or else those that suit the size of the data.
    pub(super) fn wanted(examples: &Extended<'_>, named: &[String]) -> Result<Vec<&'static Self>> {
        if let Some(unknown) = named.iter().find(|name| MEMBERS.iter().all(|member| member.name != *name)) {
            let known = listing(MEMBERS.iter().map(|member| member.name));
            return Err(Error::input(
                Message::new("").setting("members").text(format!(" must be among {known}, not {unknown:?}")),
            ));
        }
        let width = examples.features().width();
        let size = Size { rows: examples.rows(), questions: examples.rows() * examples.cuts(), width };
        let wanted = |member: &&Self| {
            if named.is_empty() { (member.suits)(&size) } else { named.iter().any(|name| name == member.name) }
        };
        Ok(MEMBERS.iter().filter(wanted).collect())
    }

    /// The names of the members that are not among `wanted`.
    pub(super) fn others(wanted: &[&Self]) -> impl Iterator<Item = &'static str> {
        MEMBERS.iter().map(|member| member.name).filter(|name| wanted.iter().all(|member| member.name != *name))
    }

    /// The learner of this name, if it is some member's.
    pub(super) fn learner(name: &str) -> Option<&'static dyn Algorithm> {
        MEMBERS.iter().map(|member| member.algorithm).find(|algorithm| algorithm.about().name == name)
    }

    pub(super) fn params(&self) -> Result<Params> {
        let defaults = Params::defaults(self.algorithm.about().parameters);
        self.settings.iter().try_fold(defaults, |params, (name, value)| params.with(name, value))
    }
}
