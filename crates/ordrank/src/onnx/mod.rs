//! Builds ONNX graphs by arithmetic on [`Tensor`]s. Each part of a ranker adds its own nodes, in its `onnx.rs`.

mod graph;
pub(crate) mod proto;
mod trees;

pub(crate) use graph::{Graph, ML, Tensor};
pub(crate) use trees::{Branch, TreeEnsemble};
