//! All-thresholds logistic regression: minimise Σ wₙₖ ln(1 + exp(−zₙₖ(⟨v, xₙ⟩ − θₖ))) + (l2/2)‖v‖².

mod loss;

use loss::LogisticLoss;

use crate::learners::linear::{self, Ending, Objective, Point, Problem, RARITY};
use crate::model::About;
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Message, Result};

static ABOUT: About = About {
    name: "logistic",
    class: "OrdinalLogistic",
    summary: "All-thresholds logistic regression: one effect for each column, and ordered thresholds.",
    input: "Numbers, categories and missing values, dense or sparse; millions of rows or columns.",
    parameters: &[
        Parameter::new(
            "l2",
            Domain::Real(0.0, f64::MAX),
            "1",
            "The penalty on the squared effects of the standardised columns; 0 is none.",
        )
        .tuned()
        .in_weights(1),
        RARITY,
        Parameter::new(
            "tol",
            Domain::Positive(1.0),
            "0.0001",
            "The fit ends with a step that changes the margins by about this much.",
        ),
    ],
};

pub(super) struct Logistic;

impl Objective for Logistic {
    const ABOUT: &'static About = &ABOUT;
    const PENALTY: &'static str = "l2";
    const INVERSE: bool = false;
    const LOG_ODDS: bool = true;

    /// Whether the point comes from an earlier fit.
    type Memory = bool;

    fn solve(
        problem: &Problem<'_>,
        penalties: &[f64],
        params: &Params,
        point: &mut Point,
        warm: &mut bool,
        cx: &Context,
    ) -> Result<()> {
        if !std::mem::replace(warm, true) {
            start_from_sample(problem, penalties, point, cx)?;
        }
        let ending = linear::minimise(problem, &LogisticLoss, penalties, params.real("tol").max(1e-9), point, cx)?;
        let (penalised, separated) = (params.real("l2") > 0.0, problem.is_separated_by(point));
        if !penalised && (separated || ending == Ending::Unbounded) {
            let extent = if separated { "separable" } else { "separable in part" };
            let problem = format!(
                "the ranks are {extent}, so without a penalty some effects grow without end and their size means nothing; raise "
            );
            cx.note(Message::new(problem).setting("l2").text(" above 0"));
        } else if separated && !problem.has_terms() {
            let problem = "the ranks are separable in the training rows, so the size of the effects depends on ";
            cx.note(Message::new(problem).setting("l2"));
        } else if ending == Ending::OutOfSteps {
            cx.note(Message::new("the fit did not converge; raise ").setting("l2").text(" or ").setting("tol"));
        }
        Ok(())
    }
}

/// On a long table, takes the first and longest steps on a sample of the rows.
fn start_from_sample(problem: &Problem<'_>, penalties: &[f64], point: &mut Point, cx: &Context) -> Result<()> {
    const FRACTION: usize = 16;
    let rows = problem.rows() / FRACTION;
    if rows < (20 * (problem.width() + problem.cuts())).max(1000) {
        return Ok(());
    }
    // Some penalty keeps a column that is rare in the sample from running away.
    let penalties: Vec<f64> = penalties.iter().map(|penalty| (penalty / FRACTION as f64).max(0.1)).collect();
    problem
        .with_sample(rows, cx, |sample| linear::minimise(sample, &LogisticLoss, &penalties, 0.01, point, cx).map(drop))
}
