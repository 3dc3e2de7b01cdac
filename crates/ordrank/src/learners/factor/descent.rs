//! A fit in progress: its start, its epochs, and the model that it has reached.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::columns::Columns;
use super::grid::{Grid, Seating, Stream, each_row};
use super::lanes::{self, Line};
use super::model::Tastes;
use super::shared::Shared;
use super::step::{BIAS, Questions, RARITY, Reach, Rules, SEEN, descend, in_order};
use crate::context::Stage;
use crate::numeric::sigmoid;
use crate::numeric::thresholds::pool_adjacent;
use crate::params::Params;
use crate::{Context, Error, Extended, Message, Result};

/// The ratings between two looks at whether the work was cancelled.
const STRETCH: usize = 4096;
/// The length of a random starting vector.
const STARTING_LENGTH: f32 = 0.1;

pub(super) struct Descent<'a> {
    rules: Rules<'a>,
    grid: Grid,
    factors: usize,
    users: Vec<Line>,
    items: Vec<Line>,
    shared: Shared,
    epochs: usize,
}

impl<'a> Descent<'a> {
    pub fn new(examples: Extended<'a>, params: &Params, cx: &Context) -> Result<Self> {
        let columns = Columns::new(&examples, params)?;
        let (grid, survey) = rayon::join(|| Grid::new(&examples, &columns, cx), || Survey::new(&examples, cx));
        let (grid, survey) = (grid?, survey?);
        let (factors, cuts) = (params.whole("factors"), examples.cuts());
        let stride = 1 + lanes::lines(factors);
        let start = |seating, stride, stream| {
            starting_records(seating, grid.groups, stride, factors, cx.rng(Stream::Start.numbered(stream)))
        };
        let (users, items) =
            rayon::join(|| start(&grid.users, stride + lanes::lines(cuts), 0), || start(&grid.items, stride, 1));
        let mut thresholds = vec![Line::default(); lanes::lines(cuts)];
        lanes::fill(&mut thresholds, survey.thresholds.iter().map(|&theta| theta as f32));
        let shared = Shared { thresholds, seen: 0.0, inputs: vec![Line::default(); columns.inputs * stride], stride };
        let questions = |example: &Option<usize>| {
            let mut questions = Questions::blank(cuts);
            example.inspect(|&row| questions.read(&examples, row, survey.units));
            questions
        };
        let rules = Rules {
            examples,
            columns,
            factor_lines: stride - 1,
            learning_rate: params.real("learning_rate") as f32,
            l2: params.real("l2") as f32,
            threshold_l2: params.real("threshold_l2").min(1e20) as f32,
            units: survey.units,
            by_rank: grid.by_rank.then(|| survey.example_of_rank.iter().map(questions).collect()),
        };
        Ok(Self { rules, grid, factors, users, items, shared, epochs: 0 })
    }

    /// Goes on until `epochs` are done in all. `stage` counts ratings.
    pub fn advance_to(&mut self, epochs: usize, stage: &Stage<'_>, cx: &Context) -> Result<()> {
        let groups = self.grid.groups;
        for epoch in self.epochs..epochs {
            let mut diagonals: Vec<usize> = (0..groups).collect();
            diagonals.shuffle(&mut cx.rng(Stream::Epoch.numbered(epoch)));
            for diagonal in diagonals {
                stage.advance(self.run_diagonal(diagonal, cx)?)?;
            }
        }
        self.epochs = epochs;
        Ok(())
    }

    /// Gives the number of ratings on the diagonal.
    fn run_diagonal(&mut self, diagonal: usize, cx: &Context) -> Result<usize> {
        let Self { rules, grid, users, items, shared, .. } = self;
        let (user_lines, item_lines) = (users.len() / grid.groups, items.len() / grid.groups);
        let block = |group: usize| grid.block(group, (group + diagonal) % grid.groups);
        let mut items: Vec<&mut [Line]> = items.chunks_mut(item_lines).collect();
        items.rotate_left(diagonal);
        let blocks = users.par_chunks_mut(user_lines).zip(items).enumerate().with_max_len(1);
        let revisions = blocks.map(|(group, (users, items))| {
            let mut draft = shared.draft();
            for ratings in block(group).chunks(STRETCH) {
                cx.check()?;
                descend(rules, ratings, Reach { users, items, shared: &mut draft });
            }
            Ok(draft.finish(block(group).len()))
        });
        let revisions: Vec<_> = revisions.collect::<Result<_>>()?;
        shared.merge(&revisions);
        Ok((0..grid.groups).map(|group| block(group).len()).sum())
    }

    /// The model as it stands, without a catalogue.
    pub fn model(&self) -> Result<Tastes> {
        let (factors, cuts, stride) = (self.factors, self.rules.examples.cuts(), self.shared.stride);
        let unpack = |record: &[Line], out: &mut [f32]| {
            out[0] = record[0].0[BIAS];
            out[1..=factors].chunks_mut(lanes::LANES).zip(&record[1..]).for_each(|(out, line)| {
                out.copy_from_slice(&line.0[..out.len()]);
            });
        };
        let (grid, user_stride) = (&self.grid, stride + lanes::lines(cuts));
        let users = table(grid.users.places.len(), 1 + factors + cuts, |code, out| {
            let record = &self.users[grid.users.position(code) * user_stride..][..user_stride];
            unpack(record, out);
            let own = lanes::values(&self.shared.thresholds).zip(lanes::values(&record[stride..]));
            out[1 + factors..].copy_from_slice(&in_order(own.map(|(common, offset)| common + offset).take(cuts)));
        });
        let items = table(grid.items.places.len(), 1 + factors, |code, out| {
            unpack(&self.items[grid.items.position(code) * stride..], out);
        });
        let columns = self.rules.columns.clone();
        let inputs =
            table(columns.inputs, 1 + factors, |input, out| unpack(&self.shared.inputs[input * stride..], out));
        let model = Tastes { columns, factors, cuts, users, items, inputs, catalogue: None };
        if !model.is_bounded() {
            return Err(Error::input(Message::new("training diverged; lower ").setting("learning_rate")));
        }
        Ok(model)
    }
}

fn table(rows: usize, width: usize, write: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut values = vec![0.0; rows * width];
    values.par_chunks_mut(width).enumerate().for_each(|(row, out)| write(row, out));
    values
}

/// Small random factors for all who have rows. The others, and the unknown one, stay at zero.
fn starting_records(
    seating: &Seating,
    groups: usize,
    stride: usize,
    factors: usize,
    mut rng: impl RngExt,
) -> Vec<Line> {
    let mut records = vec![Line::default(); groups * seating.seats * stride];
    let (reach, unknown) = (STARTING_LENGTH * (3.0 / factors as f32).sqrt(), seating.weights.len() - 1);
    for (code, &weight) in seating.weights[..unknown].iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        let record = &mut records[seating.position(code) * stride..][..stride];
        record[0].0[RARITY] = weight.recip().min(1e12) as f32;
        lanes::fill(&mut record[1..], (0..factors).map(|_| reach * (2.0 * rng.random::<f32>() - 1.0)));
    }
    // Having seen everything, it takes steps of no length.
    records[seating.position(unknown) * stride].0[SEEN] = f32::INFINITY;
    records
}

/// What the labels alone say.
struct Survey {
    /// The best ones for a score of zero.
    thresholds: Vec<f64>,
    /// See [`Rules::units`].
    units: [f64; 2],
    example_of_rank: Vec<Option<usize>>,
}

impl Survey {
    fn new(examples: &Extended<'_>, cx: &Context) -> Result<Self> {
        let (mut answers, mut weight) = (vec![[0.0; 2]; examples.cuts()], 0.0);
        let mut example_of_rank = vec![None; examples.cuts() + 1];
        each_row(examples, cx, |row| {
            weight += examples.weight(row);
            example_of_rank[examples.rank(row)] = Some(row);
            for (sums, question) in answers.iter_mut().zip(examples.questions(row)) {
                sums[usize::from(question.above)] += question.weight;
            }
        })?;
        // A cut may have only one answer, or no weight at all.
        let smoothing =
            (answers.as_flattened().iter().sum::<f64>() / (2 * examples.rows() * examples.cuts()) as f64).max(1e-100);
        answers.as_flattened_mut().iter_mut().for_each(|sum| *sum += smoothing);
        let thresholds = pool_adjacent(answers.iter().copied(), |[no, yes]| (no / yes).ln());
        let curvature = |([no, yes], &theta): (&[f64; 2], &f64)| (no + yes) * sigmoid(theta) * sigmoid(-theta);
        let curvature: f64 = answers.iter().zip(&thresholds).map(curvature).sum();
        Ok(Self { thresholds, units: [examples.rows() as f64 / weight, weight / curvature], example_of_rank })
    }
}
