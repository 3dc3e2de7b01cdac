//! Arithmetic that adds nodes to a graph. Shapes broadcast as in NumPy, and numbers are doubles.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use super::Graph;
use crate::onnx::proto::{Attribute, Type};

/// The most values in a tensor of one block of rows, which keeps it near the processor's cache.
const BLOCK_CELLS: usize = 1 << 18;

/// A value that the graph computes or holds.
#[derive(Clone, Copy)]
pub(crate) struct Tensor<'g> {
    pub graph: &'g Graph,
    pub(crate) id: usize,
}

/// A tensor, or a number that stands for one.
pub(crate) trait Operand<'g> {
    fn tensor(self, graph: &'g Graph) -> Tensor<'g>;
}

impl<'g> Operand<'g> for Tensor<'g> {
    fn tensor(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn tensor(self, graph: &'g Graph) -> Tensor<'g> {
        graph.scalar(self)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:literal),*) => {$(
        impl<'g, T: Operand<'g>> $name<T> for Tensor<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary($operator, other)
            }
        }
    )*};
}
operators!(Add add "Add", Sub sub "Sub", Mul mul "Mul", Div div "Div", BitAnd bitand "And", BitOr bitor "Or");

impl Neg for Tensor<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary("Neg")
    }
}

macro_rules! functions {
    (unary: $($unary:ident $of_one:literal),*; binary: $($binary:ident $of_two:literal),*) => {
        impl<'g> Tensor<'g> {
            $(pub(crate) fn $unary(self) -> Self {
                self.unary($of_one)
            })*
            $(pub(crate) fn $binary(self, other: impl Operand<'g>) -> Self {
                self.binary($of_two, other)
            })*
        }
    };
}
functions!(
    unary: abs "Abs", exp "Exp", ln "Log", sqrt "Sqrt", round "Round", floor "Floor", recip "Reciprocal", is_nan "IsNaN",
        transposed "Transpose";
    binary: max "Max", min "Min", pow "Pow", above "Greater", at_most "LessOrEqual", equals "Equal", dot "MatMul"
);

impl<'g> Tensor<'g> {
    fn unary(self, operator: &str) -> Self {
        self.graph.node(operator, &[self], Vec::new())
    }

    pub(crate) fn binary(self, operator: &str, other: impl Operand<'g>) -> Self {
        self.graph.node(operator, &[self, other.tensor(self.graph)], Vec::new())
    }

    pub(crate) fn cast(self, to: Type) -> Self {
        self.graph.node("Cast", &[self], vec![Attribute::integer("to", to as i64)])
    }

    /// Truth values as 1 and 0.
    pub(crate) fn as_number(self) -> Self {
        self.cast(Type::Double)
    }

    pub(crate) fn rounded_to_f32(self) -> Self {
        self.cast(Type::Float).cast(Type::Double)
    }

    pub(crate) fn clamp(self, low: f64, high: f64) -> Self {
        self.max(low).min(high)
    }

    /// `yes` where this is true, and `no` elsewhere.
    pub(crate) fn choose(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        self.graph.node("Where", &[self, yes.tensor(self.graph), no.tensor(self.graph)], Vec::new())
    }

    pub(crate) fn or_if_missing(self, filler: impl Operand<'g>) -> Self {
        self.is_nan().choose(filler, self)
    }

    /// Some columns of a matrix, in any order and as often as they are named.
    pub(crate) fn columns(self, columns: impl IntoIterator<Item = usize>) -> Self {
        let columns = self.graph.integers(columns.into_iter().map(|column| column as i64));
        self.graph.node("Gather", &[self, columns], vec![Attribute::integer("axis", 1)])
    }

    /// For each column and value, 1 where a row has that value and otherwise 0. NaN equals NaN here.
    pub(crate) fn indicators(self, cases: &[(usize, f64)]) -> Self {
        let cells = self.columns(cases.iter().map(|case| case.0));
        let values = self.graph.vector(cases.iter().map(|case| case.1));
        (cells.equals(values) | (cells.is_nan() & values.is_nan())).as_number()
    }

    /// With a new axis of length 1 at this place.
    pub(crate) fn with_axis(self, axis: i64) -> Self {
        self.binary("Unsqueeze", self.graph.integers([axis]))
    }

    fn reduce(self, operator: &str, axis: i64) -> Self {
        self.graph.node(operator, &[self, self.graph.integers([axis])], vec![Attribute::integer("keepdims", 0)])
    }

    pub(crate) fn sum(self, axis: i64) -> Self {
        self.reduce("ReduceSum", axis)
    }

    pub(crate) fn least(self, axis: i64) -> Self {
        self.reduce("ReduceMin", axis)
    }

    pub(crate) fn greatest(self, axis: i64) -> Self {
        self.reduce("ReduceMax", axis)
    }

    /// The sum of each row of a matrix, as one column.
    pub(crate) fn row_sums(self) -> Self {
        self.sum(1).with_axis(1)
    }

    /// The running sum along each row.
    pub(crate) fn running_sums(self) -> Self {
        self.binary("CumSum", self.graph.scalar(1.0).cast(Type::Integer))
    }

    /// The number of rows, as a vector of one integer.
    pub(crate) fn rows(self) -> Self {
        self.graph.node("Shape", &[self], vec![Attribute::integer("end", 1)])
    }

    /// A matrix with as many rows as this one, and `value` in each of its `width` columns.
    pub(crate) fn filled(self, value: f64, width: usize) -> Self {
        let graph = self.graph;
        graph.scalar(value).binary("Expand", graph.join(&[self.rows(), graph.integers([width as i64])]))
    }

    /// A matrix of `count` columns, to one of which each column of this one is added.
    pub(crate) fn sum_into(self, groups: impl IntoIterator<Item = usize>, count: usize) -> Self {
        let groups = self.graph.integers(groups.into_iter().map(|group| group as i64));
        let inputs = [self.filled(0.0, count), groups.binary("Expand", self.unary("Shape")), self];
        let attributes = vec![Attribute::integer("axis", 1), Attribute::text("reduction", "add")];
        self.graph.node("ScatterElements", &inputs, attributes)
    }

    /// Maps a matrix to another with the same rows, a block of rows at a time, so that memory stays flat.
    /// `cells` is about the most values that `map` holds in one tensor for each row.
    pub(crate) fn in_blocks(self, cells: usize, map: impl FnOnce(Self) -> Self) -> Self {
        let graph = self.graph;
        let (rows, [zero, one]) = (self.rows(), [0, 1].map(|number| graph.integers([number])));
        // Blocks are of one size and never empty, so a few rows of zeros may be added.
        let parts_of = |size: Self| ((rows + size - one) / size).max(one);
        let blocks = parts_of(graph.integers([(BLOCK_CELLS / cells.max(1)).max(1) as i64]));
        let size = parts_of(blocks);
        let padded = self.binary("Pad", graph.join(&[zero, zero, blocks * size - rows, zero]));
        let stacked = padded.binary("Reshape", graph.join(&[blocks, size, -one]));
        let attributes = vec![Attribute::integer("num_scan_inputs", 1), Attribute::graph("body", graph.body(map))];
        let mapped = graph.node("Scan", &[stacked], attributes).into_matrix();
        graph.node("Slice", &[mapped, zero, rows], Vec::new())
    }

    /// Merges the first two of three axes.
    pub(crate) fn into_matrix(self) -> Self {
        self.graph.node("Flatten", &[self], vec![Attribute::integer("axis", 2)])
    }

    /// The margins of scores, given as one column or as one for each cut.
    pub(crate) fn less_thresholds(self, thresholds: &[f64]) -> Self {
        self - self.graph.vector(thresholds.iter().copied())
    }
}
