//! The linear support vector ranker: minimise ½‖v‖² + C Σ wₙₖ max(0, 1 − zₙₖ(⟨v, xₙ⟩ − θₖ)), with θ in order.

mod loss;

use loss::RoundedHinge;

use crate::learners::linear::{self, Ending, Objective, Point, Problem, RARITY};
use crate::model::About;
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Message, Result};

const MOST_ROUNDS: usize = 200;
/// The rounding of the hinge narrows by this factor each round: narrow needs fewer rounds, but more steps in each.
const NARROWING: f64 = 0.3;
const NARROWEST: f64 = 1e-3;

static ABOUT: About = About {
    name: "linear-svm",
    class: "OrdinalLinearSVM",
    summary: "A linear support vector ranker: the hinge loss, one effect for each column, and ordered thresholds.",
    input: "Numbers, categories and missing values, dense or sparse; millions of rows or columns.",
    parameters: &[
        Parameter::new(
            "C",
            Domain::Positive(f64::MAX),
            "1",
            "The weight of the hinge loss against the squared effects of the standardised columns.",
        )
        .tuned()
        .in_weights(-1),
        RARITY,
        Parameter::new(
            "tol",
            Domain::Positive(1.0),
            "0.001",
            "The most by which a margin may miss its optimality condition.",
        ),
    ],
};

pub(super) struct LinearSvm;

impl Objective for LinearSvm {
    const ABOUT: &'static About = &ABOUT;
    const PENALTY: &'static str = "C";
    const INVERSE: bool = true;
    const LOG_ODDS: bool = false;

    /// The multipliers.
    type Memory = Vec<f64>;

    fn solve(
        problem: &Problem<'_>,
        penalties: &[f64],
        params: &Params,
        point: &mut Point,
        multipliers: &mut Vec<f64>,
        cx: &Context,
    ) -> Result<()> {
        let tolerance = params.real("tol").max(1e-9);
        multipliers.resize(problem.rows() * problem.cuts(), 0.0);
        let mut hinge = RoundedHinge { multipliers, width: 1.0 };
        let mut violation = 1.0_f64;
        for _ in 0..MOST_ROUNDS {
            // Early rounds need not be exact.
            let precision = 0.01 * violation.clamp(tolerance, 1.0);
            let ending = linear::minimise(problem, &hinge, penalties, precision, point, cx)?;
            violation = hinge.update(problem, point);
            if violation <= tolerance && precision <= 0.1 * tolerance && ending == Ending::Converged {
                return Ok(());
            }
            hinge.width = (NARROWING * hinge.width).max(NARROWEST);
        }
        cx.note(Message::new("the fit did not converge; lower ").setting("C").text(" or raise ").setting("tol"));
        Ok(())
    }
}
