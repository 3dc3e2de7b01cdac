//! Lets a user's own [`Learner`] stand where a built-in one does.

use serde_json::Value;

use crate::model::{About, Algorithm, Frame, Model, Section};
use crate::params::Params;
use crate::{Classifier, Context, Error, Extended, Features, Learner, Result};

pub(super) struct Custom<L>(pub L);

impl<L: Learner> Algorithm for Custom<L> {
    fn about(&self) -> &'static About {
        &About { name: "custom", class: "", summary: "A learner of the user's own.", input: "", parameters: &[] }
    }

    fn fit(&self, examples: &Extended<'_>, _: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        let classifier = self.0.fit(examples, cx)?;
        match classifier.thresholds().map(<[f64]>::len) {
            Some(count) if count != examples.cuts() => Err(Error::input(format!(
                "the classifier has {count} thresholds, but the scale has {} cuts",
                examples.cuts()
            ))),
            _ => Ok(Box::new(Custom(classifier))),
        }
    }

    fn load(&self, _: Value, _: Frame<'_>) -> Result<Box<dyn Model>> {
        Err(no_file_format())
    }
}

impl Classifier for Custom<Box<dyn Classifier>> {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        self.0.margins(x, out)
    }

    fn thresholds(&self) -> Option<&[f64]> {
        self.0.thresholds()
    }
}

impl Model for Custom<Box<dyn Classifier>> {
    fn save(&self) -> Result<Value> {
        Err(no_file_format())
    }

    fn describe(&self, _: Frame<'_>) -> Vec<Section> {
        Vec::new()
    }
}

fn no_file_format() -> Error {
    Error::input("a ranker with a classifier of your own has no file format; only the built-in learners can be saved")
}
