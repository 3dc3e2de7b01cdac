//! The blend as a classifier: a weighted sum of its members' margins.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::members::Member;
use crate::error::intact;
use crate::model::{Frame, Model, Section, Structure};
use crate::onnx::Tensor;
use crate::{Classifier, Error, Features, Result, format};

pub(super) struct Blend {
    pub members: Vec<(Role, Box<dyn Model>)>,
    /// A log-odds offset, added to every margin, where the members were trained without the cost's lopsidedness.
    pub offset: f64,
    pub left_out: Vec<LeftOut>,
}

/// What a member is, and what it does in the blend.
#[derive(Serialize, Deserialize)]
pub(super) struct Role {
    pub name: String,
    pub algorithm: String,
    pub params: Map<String, Value>,
    /// What its margins are multiplied by.
    pub factor: f64,
    /// Its part of the whole, once all margins are log-odds.
    pub share: f64,
    pub held_out_cost: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct LeftOut {
    pub name: String,
    pub reason: String,
    pub held_out_cost: Option<f64>,
}

impl LeftOut {
    pub(super) fn without_cost(name: &str, reason: &str) -> Self {
        Self { name: name.to_owned(), reason: reason.to_owned(), held_out_cost: None }
    }
}

impl Blend {
    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Saved {
            members: Vec<SavedMember>,
            #[serde(rename = "tilt")]
            offset: f64,
            left_out: Vec<LeftOut>,
        }
        #[derive(Deserialize)]
        struct SavedMember {
            role: Role,
            classifier: Value,
        }
        let Saved { members, offset, left_out } = format::from_value(saved)?;
        intact(!members.is_empty(), "its blend has no members")?;
        let load = |SavedMember { role, classifier }| {
            let algorithm = Member::learner(&role.algorithm)
                .ok_or_else(|| Error::damaged(format!("{:?} cannot be a member of a blend", role.algorithm)))?;
            Ok((role, algorithm.load(classifier, frame)?))
        };
        Ok(Self { members: members.into_iter().map(load).collect::<Result<_>>()?, offset, left_out })
    }
}

impl Classifier for Blend {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let mut own = vec![0.0; out.len()];
        out.fill(self.offset);
        for (role, model) in &self.members {
            model.margins(x, &mut own)?;
            out.iter_mut().zip(&own).for_each(|(sum, margin)| *sum += role.factor * margin);
        }
        Ok(())
    }
}

impl Model for Blend {
    fn save(&self) -> Result<Value> {
        let save = |(role, model): &(Role, Box<dyn Model>)| {
            let mut saved = json!({ "role": role });
            saved["classifier"] = model.save()?;
            Ok(saved)
        };
        let mut saved = json!({ "tilt": self.offset, "left_out": self.left_out });
        saved["members"] = Value::Array(self.members.iter().map(save).collect::<Result<_>>()?);
        Ok(saved)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, frame: Frame<'_>) -> Result<Tensor<'g>> {
        let offset = x.graph.scalar(self.offset);
        self.members.iter().try_fold(offset, |sum, (role, model)| Ok(sum + model.onnx(x, frame)? * role.factor))
    }

    fn describe(&self, _: Frame<'_>) -> Vec<Section> {
        let member =
            |(role, _): &(Role, _)| vec![role.name.as_str().into(), role.share.into(), role.held_out_cost.into()];
        let alone = if self.offset == 0.0 { "held-out cost alone" } else { "held-out MAE alone" };
        let mut sections = vec![Section::table("Blend", &["member", "share", alone], self.members.iter().map(member))];
        if !self.left_out.is_empty() {
            let row =
                |out: &LeftOut| vec![out.name.as_str().into(), out.reason.as_str().into(), out.held_out_cost.into()];
            sections.push(Section::table("Left out", &["member", "why", alone], self.left_out.iter().map(row)));
        }
        sections
    }

    fn holds_rows(&self) -> bool {
        self.members.iter().any(|(_, model)| model.holds_rows())
    }

    fn gives_log_odds(&self) -> bool {
        true
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Blend(self.members.iter().map(|(role, model)| (role.factor, &**model)).collect(), self.offset)
    }
}
