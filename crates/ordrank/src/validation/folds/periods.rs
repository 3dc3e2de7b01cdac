//! Folds of rows in time order: later periods, each judged by fits on earlier rows.

use std::collections::HashMap;

use rand::RngExt;

use super::{STREAM, Sides};
use crate::{Context, Error, Message, Result};

/// The share of the rows that several periods hold out. The first fit needs the others to say anything.
const JUDGED: f64 = 0.6;
/// The chance that a group with rows on both sides of a period's start is judged, and not trained on.
const JUDGED_GROUPS: f64 = 1.0 / 3.0;
/// Standard errors count at least so many runs of rows.
const LEAST_RUNS: usize = 30;

/// The time at which each of up to `count` periods starts. One period is the last fifth of the table's `rows`.
pub(crate) fn starts(rows: &[u32], times: &[f64], count: usize) -> Vec<f64> {
    let mut sorted: Vec<f64> = rows.iter().map(|&row| times[row as usize]).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let (judged, second) = (if count == 1 { 0.2 } else { JUDGED }, sorted.partition_point(|&time| time == sorted[0]));
    let first_row =
        |period: usize| (rows.len() as f64 * (1.0 - judged * (count - period) as f64 / count as f64)) as usize;
    let mut starts: Vec<f64> =
        (0..count).filter_map(|period| sorted.get(first_row(period).max(second)).copied()).collect();
    starts.dedup();
    starts
}

pub(super) fn split(
    rows: &[u32],
    times: &[f64],
    groups: Option<&[u32]>,
    count: usize,
    cx: &Context,
) -> Result<Vec<Sides>> {
    let (starts, mut rng) = (starts(rows, times, count), cx.rng(STREAM));
    let mut later: Vec<u32> =
        rows.iter().copied().filter(|&row| starts.first().is_some_and(|&first| times[row as usize] >= first)).collect();
    later.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
    // A model is used far ahead too, so the rows of a period are dealt among all the fits that end before it.
    let mut judged = vec![Vec::new(); starts.len()];
    for (turn, row) in later.into_iter().enumerate() {
        judged[turn % starts.partition_point(|&start| start <= times[row as usize])].push(row);
    }
    let mut folds: Vec<Sides> = Vec::new();
    for (start, mut held_out) in starts.iter().zip(judged) {
        held_out.sort_unstable();
        let mut sides: Sides = [rows.iter().copied().filter(|&row| times[row as usize] < *start).collect(), held_out];
        if let Some(groups) = groups {
            let mut side_of: HashMap<u32, Option<usize>> =
                sides[0].iter().map(|&row| (groups[row as usize], None)).collect();
            for &row in &sides[1] {
                if let Some(side @ None) = side_of.get_mut(&groups[row as usize]) {
                    *side = Some(usize::from(rng.random_bool(JUDGED_GROUPS)));
                }
            }
            for (side, rows) in sides.iter_mut().enumerate() {
                rows.retain(|&row| side_of.get(&groups[row as usize]).copied().flatten().is_none_or(|own| own == side));
            }
        }
        folds.extend(sides.iter().all(|rows| !rows.is_empty()).then_some(sides));
    }
    if folds.is_empty() {
        let problem =
            Message::new("no rows are later than the others and of other groups, so none can be held out; check ");
        return Err(Error::input(problem.setting("time")));
    }
    Ok(folds)
}

/// Rows near in time err alike, so standard errors count runs of them (batch means). A group joins the run of its first
/// row. It gives a run for each row of the table.
pub(crate) fn runs(mut held_out: Vec<u32>, times: &[f64], groups: Option<&[u32]>) -> Vec<u32> {
    held_out.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
    let (mut places, mut runs) = (HashMap::new(), vec![0; times.len()]);
    for &row in &held_out {
        let next = places.len() as u32;
        runs[row as usize] = *places.entry(groups.map_or(row, |groups| groups[row as usize])).or_insert(next);
    }
    let length = (places.len() / places.len().isqrt().max(LEAST_RUNS)).max(1) as u32;
    runs.iter_mut().for_each(|place| *place /= length);
    runs
}
