//! Splits the rows into folds: at random within each rank, by groups, by time, or as the user did.

pub(crate) mod periods;

use rand::seq::SliceRandom;

use crate::message::counted;
use crate::model::{Fold, LARGE};
use crate::{Context, Error, Extended, Message, Result};

/// A hold-out is a fifth of the rows, but not much more than this.
const ENOUGH_HELD_OUT: usize = 500_000;
/// The random stream of the split, apart from those that learners count up from zero.
const STREAM: u64 = u64::MAX;

/// The rising table rows of one fold: those to train on, then those held out.
pub(crate) type Sides = [Vec<u32>; 2];

pub(crate) struct Split {
    pub sides: Vec<Sides>,
    /// What the folds are, in words.
    pub summary: String,
    needs_refit: bool,
}

impl Split {
    /// `folds` folds; or by default five, and one hold-out on large data. `groups` has a number for each table row, and
    /// `dealt` a part, if the rows were drawn for one already.
    pub(crate) fn at_random(
        examples: &Extended<'_>,
        groups: Option<&[u32]>,
        dealt: Option<&[u16]>,
        folds: Option<usize>,
        cx: &Context,
    ) -> Result<Self> {
        let rows = examples.rows();
        let hold_out = folds.is_none() && rows >= LARGE;
        let parts = folds.unwrap_or(if hold_out && dealt.is_none() { (rows / ENOUGH_HELD_OUT).max(5) } else { 5 });
        let assigned = match (groups, dealt) {
            (Some(groups), _) => by_group(examples, groups, parts, cx)?,
            (None, Some(dealt)) => dealt.to_vec(),
            (None, None) => by_rank(examples, parts.min(rows), cx),
        };
        let used = assigned.iter().max().map_or(0, |&last| usize::from(last) + 1);
        if used < parts {
            let units = if groups.is_some() { "groups" } else { "rows" };
            cx.note(format!("there are only {used} {units}, so {used} folds are used in place of {parts}"));
        }
        let side = |part: usize, held_out: bool| {
            let on_side = || (0..rows).filter(|&row| (usize::from(assigned[row]) == part) == held_out);
            let mut chosen = Vec::with_capacity(on_side().count());
            chosen.extend(on_side().map(|row| examples.features().table_row(row) as u32));
            chosen
        };
        let sides = (0..if hold_out { 1 } else { used }).map(|part| [side(part, false), side(part, true)]).collect();
        let summary = if hold_out { format!("one part in {used}") } else { format!("{used} folds") };
        Ok(Self { sides, summary, needs_refit: false })
    }

    /// As [`at_random`](Self::at_random), but each fold is a later period.
    pub(crate) fn by_time(
        examples: &Extended<'_>,
        times: &[f64],
        groups: Option<&[u32]>,
        folds: Option<usize>,
        cx: &Context,
    ) -> Result<Self> {
        let count = folds.unwrap_or(if examples.rows() >= LARGE { 1 } else { 5 });
        let sides = periods::split(&examples.table_rows(), times, groups, count, cx)?;
        let summary = match sides.len() {
            1 => "the latest rows, judged by a fit on those before them".to_owned(),
            count => format!("{count} later periods, each judged by fits on earlier rows"),
        };
        Ok(Self { sides, summary, needs_refit: true })
    }

    /// The user's own `splits` of their `rows` rows. `origin` gives the user's row behind a table row.
    pub(crate) fn given(
        examples: &Extended<'_>,
        splits: &[Sides],
        origin: impl Fn(usize) -> usize,
        rows: usize,
    ) -> Result<Self> {
        let refuse = |problem: Message| Err(Error::input(Message::new("").setting("folds").then(problem)));
        let (all, mut sides) = (examples.table_rows(), Vec::new());
        for split in splits {
            let mut side_of = vec![None; rows];
            for (side, &row) in
                split.iter().enumerate().flat_map(|(side, rows)| rows.iter().map(move |row| (side, row)))
            {
                match side_of.get_mut(row as usize).map(|known| known.replace(side)) {
                    None => return refuse(format!(" has the position {row}, but there are only {rows} rows").into()),
                    Some(Some(other)) if other != side => {
                        return refuse(Message::new(" both trains on and holds out ").row(row as usize));
                    }
                    Some(_) => {}
                }
            }
            let on = |side| all.iter().copied().filter(|&row| side_of[origin(row as usize)] == Some(side)).collect();
            sides.push([on(0), on(1)]);
        }
        if sides.is_empty() || sides.iter().flatten().any(Vec::is_empty) {
            return refuse(" needs splits with labelled rows on both sides".into());
        }
        let mut split =
            Self { summary: format!("the {} that you gave", counted(sides.len(), "split")), sides, needs_refit: true };
        let is_whole = split.sides.iter().all(|[train, held_out]| train.len() + held_out.len() == all.len());
        let held_out: usize = split.sides.iter().map(|[_, held_out]| held_out.len()).sum();
        split.needs_refit = !is_whole || held_out != all.len() || split.repeats_rows();
        Ok(split)
    }

    /// Whether some row is held out more than once.
    pub(crate) fn repeats_rows(&self) -> bool {
        let held_out = || self.sides.iter().flat_map(|[_, held_out]| held_out).map(|&row| row as usize);
        let mut seen = vec![false; held_out().max().map_or(0, |last| last + 1)];
        held_out().any(|row| std::mem::replace(&mut seen[row], true))
    }

    pub(crate) fn folds<'a>(&'a self, examples: &Extended<'a>) -> Vec<Fold<'a>> {
        let fold = |[train, held_out]: &'a Sides| Fold {
            train: examples.choose(train),
            held_out: examples.choose(held_out),
            needs_refit: self.needs_refit,
        };
        self.sides.iter().map(fold).collect()
    }
}

/// Deals the rows of each rank to the parts in turn, and then shuffles within the rank.
fn by_rank(examples: &Extended<'_>, parts: usize, cx: &Context) -> Vec<u16> {
    let mut hands = vec![Vec::new(); examples.cuts() + 1];
    (0..examples.rows()).for_each(|row| hands[examples.rank(row)].push(0));
    let (mut turns, mut rng) = ((0..parts as u16).cycle(), cx.rng(STREAM));
    for hand in &mut hands {
        hand.iter_mut().zip(&mut turns).for_each(|(part, turn)| *part = turn);
        hand.shuffle(&mut rng);
    }
    (0..examples.rows()).map(|row| hands[examples.rank(row)].pop().unwrap_or(0)).collect()
}

/// Gives each group, largest first, to the part that is shortest of its ranks.
fn by_group(examples: &Extended<'_>, groups: &[u32], parts: usize, cx: &Context) -> Result<Vec<u16>> {
    let group = |row: u32| groups[examples.features().table_row(row as usize)];
    let mut rows: Vec<u32> = (0..examples.rows() as u32).collect();
    rows.sort_by_key(|&row| group(row));
    let mut members: Vec<&[u32]> = rows.chunk_by(|&a, &b| group(a) == group(b)).collect();
    if members.len() < 2 {
        let problem = Message::new("all rows are in one group, so none can be held out; check ").setting("groups");
        return Err(Error::input(problem.text(", or use ").setting_to("folds", [0])));
    }
    members.shuffle(&mut cx.rng(STREAM));
    members.sort_by_key(|members| std::cmp::Reverse(members.len()));

    let mut totals = vec![0.0; examples.cuts() + 1];
    (0..examples.rows()).for_each(|row| totals[examples.rank(row)] += 1.0);
    // For each part, the share that it has of each rank, and its number of rows.
    let mut filled = vec![(vec![0.0; totals.len()], 0); parts.min(members.len())];
    let mut assigned = vec![0; examples.rows()];
    for members in members {
        let ranks = || members.iter().map(|&row| examples.rank(row as usize));
        let crowding = |part: usize| (ranks().map(|rank| filled[part].0[rank]).sum::<f64>(), filled[part].1);
        let emptiest = (0..filled.len())
            .map(|part| (crowding(part), part))
            .min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let part = emptiest.map_or(0, |(_, part)| part);
        ranks().for_each(|rank| filled[part].0[rank] += 1.0 / totals[rank]);
        filled[part].1 += members.len();
        members.iter().for_each(|&row| assigned[row as usize] = part as u16);
    }
    Ok(assigned)
}
