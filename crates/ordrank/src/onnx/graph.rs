//! A graph under construction: its nodes, constants, inputs and outputs.

mod tensor;

use std::cell::RefCell;

pub(crate) use self::tensor::Tensor;
use super::proto::{self, Attribute, Constant, Dimension, Node, Type, ValueInfo};

/// The domain of the operators for trees and categories.
pub(crate) const ML: &str = "ai.onnx.ml";

pub(crate) struct Graph {
    /// Inner names start with this, and no input's does.
    prefix: String,
    /// The name of each tensor.
    names: RefCell<Vec<String>>,
    built: RefCell<proto::Graph>,
}

impl Graph {
    pub(crate) fn new(input_names: &[String]) -> Self {
        let underscores = input_names.iter().map(|name| name.bytes().take_while(|&byte| byte == b'_').count());
        let prefix = "_".repeat(underscores.max().unwrap_or(0) + 1);
        let built = proto::Graph { name: "ordrank".to_owned(), ..Default::default() };
        Self { prefix, names: RefCell::default(), built: built.into() }
    }

    pub(crate) fn finish(self) -> proto::Graph {
        self.built.into_inner()
    }

    /// One value for each row, or `width` of them.
    pub(crate) fn input(&self, name: &str, kind: Type, width: Option<usize>, doc: &str) -> Tensor<'_> {
        self.built.borrow_mut().input.push(ValueInfo::new(name, kind, by_row(width), doc));
        self.named(name.to_owned())
    }

    pub(crate) fn output(&self, name: &str, value: Tensor<'_>, kind: Type, width: Option<usize>, doc: &str) {
        self.push("Identity", &[value], Vec::new(), self.named(name.to_owned()));
        self.built.borrow_mut().output.push(ValueInfo::new(name, kind, by_row(width), doc));
    }

    /// The result of an operator, whose name may start with a domain and a dot.
    pub(crate) fn node(&self, operator: &str, inputs: &[Tensor<'_>], attributes: Vec<Attribute>) -> Tensor<'_> {
        let output = self.fresh();
        self.push(operator, inputs, attributes, output);
        output
    }

    /// The inner graph of a loop, from one matrix to another. It may use what the outer graph has computed.
    pub(crate) fn body<'g>(&'g self, build: impl FnOnce(Tensor<'g>) -> Tensor<'g>) -> proto::Graph {
        let (outer, input) = (self.built.borrow().node.len(), self.fresh());
        let output = build(input);
        let matrix = |tensor| {
            vec![ValueInfo::new(&self.name(tensor), Type::Double, vec![Dimension::default(), Dimension::default()], "")]
        };
        let node = self.built.borrow_mut().node.split_off(outer);
        proto::Graph { name: self.name(input), node, input: matrix(input), output: matrix(output), initializer: vec![] }
    }

    pub(crate) fn constant(&self, mut constant: Constant) -> Tensor<'_> {
        let tensor = self.fresh();
        constant.name = self.name(tensor);
        self.built.borrow_mut().initializer.push(constant);
        tensor
    }

    pub(crate) fn scalar(&self, value: f64) -> Tensor<'_> {
        self.constant(Constant::doubles([value]).shaped(&[]))
    }

    /// In arithmetic with a matrix, it has one value for each column.
    pub(crate) fn vector(&self, values: impl IntoIterator<Item = f64>) -> Tensor<'_> {
        self.constant(Constant::doubles(values))
    }

    /// From its values, row after row.
    pub(crate) fn matrix(&self, shape: [usize; 2], values: impl IntoIterator<Item = f64>) -> Tensor<'_> {
        self.constant(Constant::doubles(values).shaped(&shape))
    }

    /// As [`matrix`](Self::matrix), in half the bytes.
    pub(crate) fn matrix_of_f32(&self, shape: [usize; 2], values: impl IntoIterator<Item = f32>) -> Tensor<'_> {
        let bytes = values.into_iter().map(f32::to_le_bytes);
        self.constant(Constant::vector(Type::Float, bytes).shaped(&shape)).cast(Type::Double)
    }

    pub(crate) fn integers(&self, values: impl IntoIterator<Item = i64>) -> Tensor<'_> {
        self.constant(Constant::vector(Type::Integer, values.into_iter().map(i64::to_le_bytes)))
    }

    /// Joins matrices side by side, or vectors end to end.
    pub(crate) fn join(&self, parts: &[Tensor<'_>]) -> Tensor<'_> {
        self.node("Concat", parts, vec![Attribute::integer("axis", -1)])
    }

    fn push(&self, operator: &str, inputs: &[Tensor<'_>], attribute: Vec<Attribute>, output: Tensor<'_>) {
        let (domain, op_type) = operator.rsplit_once('.').unwrap_or(("", operator));
        let (input, output) = (inputs.iter().map(|&input| self.name(input)).collect(), vec![self.name(output)]);
        let node = Node { input, output, op_type: op_type.to_owned(), attribute, domain: domain.to_owned() };
        self.built.borrow_mut().node.push(node);
    }

    fn name(&self, tensor: Tensor<'_>) -> String {
        self.names.borrow()[tensor.id].clone()
    }

    fn fresh(&self) -> Tensor<'_> {
        let name = format!("{}{}", self.prefix, self.names.borrow().len());
        self.named(name)
    }

    fn named(&self, name: String) -> Tensor<'_> {
        let mut names = self.names.borrow_mut();
        names.push(name);
        Tensor { graph: self, id: names.len() - 1 }
    }
}

fn by_row(width: Option<usize>) -> Vec<Dimension> {
    let rows = Dimension { dim_value: None, dim_param: Some("rows".to_owned()) };
    let across = width.map(|width| Dimension { dim_value: Some(width as i64), dim_param: None });
    [rows].into_iter().chain(across).collect()
}
