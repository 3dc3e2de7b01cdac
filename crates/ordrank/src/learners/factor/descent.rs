//! A fit in progress: its start, its epochs, and the model that it has reached.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::choices::Choices;
use super::columns::Columns;
use super::grid::{Grid, Stream};
use super::item_prior::{DESCRIBING, PriorFit};
use super::lanes::{self, LANES, Line};
use super::model::FactorModel;
use super::questions::LabelStatistics;
use super::records::{self, Layout};
use super::rules::Rules;
use super::shared::Shared;
use super::spectrum::Spectrum;
use super::step::{Reach, descend};
use crate::context::Stage;
use crate::params::Params;
use crate::{Context, Error, Extended, Message, Result};

/// The ratings between two looks at whether the work was cancelled.
const BETWEEN_CHECKS: usize = 4096;
/// Parameters are log-odds or their roots, and so no sound one comes near this.
const DIVERGED: f32 = 1e3;

pub(super) struct Descent<'a> {
    pub rules: Rules<'a>,
    pub grid: Grid,
    /// Of who rated what. A fold keeps none.
    spectrum: Option<Spectrum>,
    prior: Option<PriorFit>,
    users: Vec<Line>,
    items: Vec<Line>,
    shared: Shared,
    epochs: usize,
}

impl<'a> Descent<'a> {
    /// A fold recommends nothing, and so needs only the choice factors that describe the items.
    pub fn new(examples: Extended<'a>, params: &Params, is_fold: bool, cx: &Context) -> Result<Self> {
        let columns = Columns::new(&examples, params)?;
        let by_rank = examples.targets().depends_on_rank_alone();
        let ranks_suffice = by_rank && columns.others.is_empty();
        let (grid, labels) =
            rayon::join(|| Grid::new(&examples, &columns, ranks_suffice, cx), || LabelStatistics::new(&examples, cx));
        let (grid, labels) = (grid?, labels?);
        let spectrum = match params.whole("choice_factors").next_multiple_of(LANES) {
            0 => None,
            _ if is_fold => Some(Spectrum::rough(&grid, DESCRIBING, cx)?),
            width => Some(Spectrum::refined(&grid, width.max(DESCRIBING), examples.rows(), cx)?),
        };
        let prior = spectrum.as_ref().map(|spectrum| PriorFit::new(spectrum, &grid.items));
        let spectrum = spectrum.filter(|_| !is_fold);
        let layout = Layout { factors: params.whole("factors"), cuts: examples.cuts() };
        let users = layout.starting_records(&grid.users, layout.user_lines(), Stream::Users, cx);
        let items = layout.starting_records(&grid.items, layout.item_lines(), Stream::Items, cx);
        let shared = Shared::new(&labels.thresholds, columns.inputs, layout.item_lines());
        let rules = Rules {
            examples,
            columns,
            layout,
            learning_rate: params.real("learning_rate") as f32,
            l2: params.real("l2") as f32,
            threshold_l2: params.real("threshold_l2").min(1e20) as f32,
            units: labels.units,
            by_rank: by_rank.then(|| labels.questions_by_rank(&examples)),
        };
        Ok(Self { rules, grid, spectrum, prior, users, items, shared, epochs: 0 })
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
            self.prior.iter_mut().for_each(|prior| prior.end_epoch(&mut self.items, self.rules.learning_rate));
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
            for ratings in block(group).chunks(BETWEEN_CHECKS) {
                cx.check()?;
                descend(rules, ratings, Reach { users, items, shared: &mut draft });
            }
            Ok(draft.finish(block(group).len()))
        });
        let revisions: Vec<_> = revisions.collect::<Result<_>>()?;
        shared.merge(&revisions);
        Ok((0..grid.groups).map(|group| block(group).len()).sum())
    }

    /// What the model knows of who rates what. It can be taken once.
    pub fn take_choices(&mut self) -> Option<Choices> {
        let prior = self.prior.as_ref()?.prior(self.rules.layout.factors);
        Some(Choices::new(self.spectrum.take()?, prior, &self.grid, &self.rules.examples))
    }

    /// The model as it stands, with only what it needs to predict.
    pub fn model(&self) -> Result<FactorModel> {
        let (grid, layout, columns) = (&self.grid, self.rules.layout, self.rules.columns.clone());
        let Layout { factors, cuts } = layout;
        let users = table(grid.users.places.len(), 1 + factors + cuts, |code, out| {
            let record = &self.users[grid.users.position(code) * layout.user_lines()..];
            let (out, thresholds) = out.split_at_mut(1 + factors);
            records::unpack(record, out);
            let own = lanes::values(&self.shared.thresholds).iter().zip(lanes::values(&record[layout.item_lines()..]));
            thresholds.iter_mut().zip(own).for_each(|(theta, (common, offset))| *theta = common + offset);
            records::put_in_order(thresholds);
        });
        let items = table(grid.items.places.len(), 1 + factors, |code, out| {
            records::unpack(&self.items[grid.items.position(code) * layout.item_lines()..], out);
        });
        let inputs = table(columns.inputs, 1 + factors, |input, out| {
            records::unpack(&self.shared.inputs[input * layout.item_lines()..], out);
        });
        let model = FactorModel {
            columns,
            factors,
            cuts,
            users,
            items,
            inputs,
            catalogue: None,
            choices: None,
            evidence: None,
        };
        if !model.is_below(DIVERGED) {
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
