//! A kernel machine as part of an ONNX graph.

use super::KernelModel;
use crate::learners::kernel::function::{Kernel, Term};
use crate::learners::kernel::panel::{NOISE, alone};
use crate::learners::kernel::points::Point;
use crate::onnx::Tensor;

pub(super) fn margins<'g>(model: &KernelModel, x: Tensor<'g>) -> Tensor<'g> {
    let (graph, term, sparse) = (x.graph, model.kernel.term(), model.support.is_sparse());
    let (count, width) = (model.coefficients.len(), model.encoder.width());
    if count == 0 {
        return x.filled(0.0, 1).less_thresholds(&model.thresholds);
    }
    let support: Vec<Point<'_>> = (0..count as u32).map(|row| model.support.get(row)).collect();
    let by_product = term != Term::AbsoluteDifference && (!sparse || suits_product(&support, width));
    let cells = if by_product { count } else { stored(&support).max(count) };
    let scores = x.in_blocks(cells.max(width), |x| {
        let points = model.encoder.onnx(x, !sparse).rounded_to_f32();
        let sums = if sparse { sparse_sums(model, &support, points) } else { dense_sums(term, &support, points) };
        let values = match model.kernel {
            Kernel::Perceptron => -sums.sqrt(),
            Kernel::Stump => -sums,
            Kernel::Gaussian { gamma } | Kernel::Laplacian { gamma } => (sums * -gamma).exp(),
            Kernel::Polynomial { gamma, coef0, degree } => {
                // onnxruntime would merge a scalar into the matrix product, as an `f32`.
                (sums * graph.vector(vec![gamma; count]) + coef0).pow(f64::from(degree))
            }
            Kernel::Linear => sums,
        };
        values.dot(graph.matrix([count, 1], model.coefficients.iter().copied()))
    });
    scores.less_thresholds(&model.thresholds)
}

/// The sum of `term` over the columns, for each point and support vector.
fn dense_sums<'g>(term: Term, support: &[Point<'_>], points: Tensor<'g>) -> Tensor<'g> {
    let values = || support.iter().flat_map(|point| point.values).copied();
    let by_column = points.graph.matrix_of_f32([support.len(), support[0].values.len()], values()).transposed();
    match term {
        Term::Product => points.dot(by_column),
        Term::AbsoluteDifference => (points.with_axis(2) - by_column).abs().sum(1),
        Term::SquaredDifference => {
            squared_distances(points, by_column, values().fold(1e-20, |most, y| most.max(y.abs())))
        }
    }
}

/// ‖x‖² + ‖y‖² − 2⟨x, y⟩ cancels badly for near points, and a square root magnifies the error. So each value is split
/// into a coarse part, for which that sum is exact, and a fine part, whose errors are as small as it is.
fn squared_distances<'g>(x: Tensor<'g>, y: Tensor<'g>, largest: f32) -> Tensor<'g> {
    let grid = 2_f64.powi(largest.log2().ceil() as i32 - 20);
    let [coarse_x, coarse_y] = [x, y].map(|values| (values / grid).round() * grid);
    let (fine_x, fine_y) = (x - coarse_x, y - coarse_y);
    let coarse = coarse_x.dot(coarse_y * -2.0) + (coarse_x * coarse_x).row_sums() + (coarse_y * coarse_y).sum(0);
    let squares = (fine_x * (x + coarse_x)).row_sums() + (fine_y * (y + coarse_y)).sum(0);
    (coarse + (squares + fine_x.dot(y * -2.0) + coarse_x.dot(fine_y * -2.0))).max(0.0)
}

/// As [`dense_sums`]: the sums with no column in common, mended for each value that a support vector stores.
fn sparse_sums<'g>(model: &KernelModel, support: &[Point<'_>], points: Tensor<'g>) -> Tensor<'g> {
    let (graph, term, width) = (points.graph, model.kernel.term(), model.encoder.width());
    let products = || {
        if !suits_product(support, width) {
            return over_stored(support, points, |x, y| x * y);
        }
        let mut by_column = vec![0.0; width * support.len()];
        for (owner, point) in support.iter().enumerate() {
            for (&column, &value) in point.columns.iter().zip(point.values) {
                by_column[column as usize * support.len() + owner] = value;
            }
        }
        points.dot(graph.matrix_of_f32([width, support.len()], by_column))
    };
    let (own, mends) = match term {
        Term::SquaredDifference => ((points * points).row_sums(), products() * -2.0),
        Term::AbsoluteDifference => {
            (points.abs().row_sums(), over_stored(support, points, |x, y| (x - y).abs() - x.abs() - y.abs()))
        }
        Term::Product => {
            let offsets = model.encoder.offsets();
            let half_square = offsets.iter().map(|offset| offset * offset).sum::<f64>() / 2.0;
            (points.dot(graph.matrix([width, 1], offsets)) + half_square, products())
        }
    };
    let apart = own + graph.vector(support.iter().map(|&point| alone(term, point)));
    let sums = apart + mends;
    if term == Term::Product { sums } else { sums.above(apart * NOISE).choose(sums, 0.0) }
}

/// For each point and support vector, the sum of `term` over the columns that the support vector stores.
fn over_stored<'g>(
    support: &[Point<'_>],
    points: Tensor<'g>,
    term: impl Fn(Tensor<'g>, Tensor<'g>) -> Tensor<'g>,
) -> Tensor<'g> {
    let x = points.columns(support.iter().flat_map(|point| point.columns).map(|&column| column as usize));
    let y = points.graph.vector(support.iter().flat_map(|point| point.values).map(|&value| value.into()));
    let owners = support.iter().enumerate().flat_map(|(owner, point)| point.values.iter().map(move |_| owner));
    term(x, y).sum_into(owners, support.len())
}

/// Whether sparse support vectors are better multiplied as a dense matrix, which is far faster for each value.
fn suits_product(support: &[Point<'_>], width: usize) -> bool {
    support.len() * width <= (64 * stored(support)).min(1 << 25)
}

fn stored(support: &[Point<'_>]) -> usize {
    support.iter().map(|point| point.values.len()).sum()
}
