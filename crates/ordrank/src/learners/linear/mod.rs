//! Linear threshold models, for any convex loss: minimise Σ wₙₖ loss(zₙₖ(⟨v, xₙ⟩ − θₖ)) + ½ Σ λⱼvⱼ² with θ in order.

mod design;
mod inputs;
mod model;
mod newton;
mod path;
mod plain;
mod problem;
mod step;

pub(crate) use model::LinearModel;
pub(crate) use newton::{Ending, Loss, minimise};
pub(crate) use path::{Objective, RARITY};
pub(crate) use problem::{Point, Problem, RowQuestions};
