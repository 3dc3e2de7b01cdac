//! Turns a binary classifier of your own, here a vote among the nearest neighbours, into a cost-sensitive ranker.
//!
//! Run it with `cargo run --release --example own_classifier`.

use ordrank::{
    Classifier, Column, Context, Cost, Dataset, Encoder, Extended, Features, Learner, Result, Row, Table, Trainer,
};

struct Neighbours(usize);

struct Voters {
    neighbours: usize,
    encoder: Encoder,
    /// Each training row, with its vote on each question: the question's weight, negative for a no.
    rows: Vec<(Vec<f64>, Vec<f64>)>,
}

fn encode(encoder: &Encoder, row: Row<'_>) -> Vec<f64> {
    let mut point = vec![0.0; encoder.width()];
    encoder.encode(row, &mut point);
    point
}

impl Learner for Neighbours {
    fn fit(&self, examples: &Extended<'_>, _: &Context) -> Result<Box<dyn Classifier>> {
        let encoder = Encoder::standardizing(examples);
        let votes = |row| examples.questions(row).map(|q| if q.above { q.weight } else { -q.weight }).collect();
        let rows =
            (0..examples.rows()).map(|row| (encode(&encoder, examples.features().row(row)), votes(row))).collect();
        Ok(Box::new(Voters { neighbours: self.0, encoder, rows }))
    }
}

impl Classifier for Voters {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        for (row, margins) in out.chunks_mut(self.rows[0].1.len()).enumerate() {
            let point = encode(&self.encoder, x.row(row));
            let distance = |other: &[f64]| other.iter().zip(&point).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
            let mut nearest: Vec<_> = self.rows.iter().map(|(other, votes)| (distance(other), votes)).collect();
            nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (k, margin) in margins.iter_mut().enumerate() {
                *margin = nearest.iter().take(self.neighbours).map(|(_, votes)| votes[k]).sum();
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    // Made-up data: five rings around the centre of a square, a little blurred.
    let points: Vec<f64> = (0..1200).map(|n| (f64::from(n * n) * 0.618).sin()).collect();
    let ring =
        |(n, point): (u32, &[f64])| (3.0 * point[0].hypot(point[1]) + 0.5 * f64::from(n).sin()).round().clamp(0.0, 4.0);
    let rings = Column::numbers("ring", (0..).zip(points.chunks(2)).map(ring).collect::<Vec<_>>());
    let data = Dataset::new(Table::dense(&points[..], 2)?, rings, None)?;

    // The classifier knows nothing of ranks or costs, yet it gets folds, metrics and probabilities.
    for cost in [Cost::absolute(), Cost::lopsided(5.0, 1.0)?] {
        let ranker = Trainer::with_learner(Neighbours(15)).cost(cost.clone()).fit(&data, &Context::default())?;
        let held_out = ranker.held_out().expect("the default is five folds");
        println!("{cost}: held-out cost {:.3}, best constant guess {:.3}", held_out.cost, held_out.baseline_cost);
        assert!(held_out.cost < held_out.baseline_cost);
    }
    Ok(())
}

#[test]
fn it_beats_the_constant_guess() -> Result<()> {
    main()
}
