//! Finds the stump h with the greatest edge Σₙ dₙ h(xₙ), which is the one of least weighted error.

use rayon::prelude::*;

use super::Stump;
use crate::numeric::between;
use crate::table::sorted_columns::{Entry, SortedColumns, Span};
use crate::{Context, Extended, Result};

/// Edges closer than this share of the total weight are tied, and the first wins, so that rounding decides nothing.
const TIE: f64 = 1e-11;

/// Fewer entries than this are not worth a second thread.
const ENTRIES_A_JOB: usize = 1 << 16;

pub(crate) struct StumpSearch<'a> {
    examples: Extended<'a>,
    /// Of all the rows.
    weight: f64,
    sorted: SortedColumns,
    /// For each span, where its positive values and its missing values start among its entries.
    starts: Vec<[usize; 2]>,
}

/// The best stump of one column: the entries from `first` up to `end` on one side, and all other values on the other.
#[derive(Clone, Copy)]
struct Side {
    first: usize,
    end: usize,
    /// The sum on this side less the sum on the other.
    lead: f64,
    missing: f64,
}

impl Side {
    fn edge(&self) -> f64 {
        self.lead.abs() + self.missing.abs()
    }
}

impl<'a> StumpSearch<'a> {
    pub(crate) fn new(examples: &Extended<'a>, cx: &Context) -> Result<Self> {
        let sorted = SortedColumns::new(examples.features(), cx)?;
        let starts = |span: &Span| {
            let entries = &sorted.entries[span.entries.clone()];
            [span.zero.unwrap_or(0), span.missing].map(|slot| entries.partition_point(|entry| entry.slot < slot))
        };
        let weight = examples.total_weight();
        Ok(Self { examples: *examples, weight, starts: sorted.spans.iter().map(starts).collect(), sorted })
    }

    /// The best stump for the signed weights `d`, and its edge. `scale` is at least the sum of their sizes.
    pub(crate) fn best(&self, d: &[f64], scale: f64) -> Option<(Stump, f64)> {
        let (total, tie, spans) = (d.iter().sum(), TIE * scale, self.sorted.spans.len());
        let scan = |span: usize| self.scan(span, d, total, tie);
        let sides: Vec<Side> = match self.sorted.entries.len() / ENTRIES_A_JOB {
            0 | 1 => (0..spans).map(scan).collect(),
            jobs => (0..spans).into_par_iter().with_min_len(spans.div_ceil(jobs)).map(scan).collect(),
        };
        let better = |best: usize, next: usize| if sides[next].edge() > sides[best].edge() + tie { next } else { best };
        let span = (0..spans).reduce(better)?;
        Some((self.stump(span, sides[span]), sides[span].edge()))
    }

    /// The votes of a stump on the training rows.
    pub(crate) fn votes(&self, stump: &Stump, votes: &mut Vec<f64>) {
        votes.clear();
        votes.resize(self.examples.rows(), 0.0);
        stump.add_votes(1.0, self.examples.features(), votes);
    }

    fn entries(&self, span: usize) -> &[Entry] {
        &self.sorted.entries[self.sorted.spans[span].entries.clone()]
    }

    fn scan(&self, span: usize, d: &[f64], total: f64, tie: f64) -> Side {
        let (entries, [positive, first_missing]) = (self.entries(span), self.starts[span]);
        let sum = |entries: &[Entry]| entries.iter().map(|entry| d[entry.row as usize]).sum::<f64>();
        let missing = sum(&entries[first_missing..]);
        let known = total - missing;
        // An empty side sets the missing values apart from all others.
        let mut best = Side { first: 0, end: 0, lead: -known, missing };
        if self.sorted.spans[span].zero.is_none() {
            let mut first = 0;
            for level in entries[..first_missing].chunk_by(|a, b| a.slot == b.slot) {
                let lead = 2.0 * sum(level) - known;
                if lead.abs() > best.lead.abs() + tie {
                    best = Side { first, end: first + level.len(), lead, missing };
                }
                first += level.len();
            }
            return best;
        }
        // Both walks go toward zero, so the rows that are left out need no sum.
        if let Some((count, lead)) = walk(entries[..positive].iter(), d, known, best.lead.abs(), tie) {
            best = Side { first: 0, end: count, lead, missing };
        }
        if let Some((count, lead)) = walk(entries[positive..first_missing].iter().rev(), d, known, best.lead.abs(), tie)
        {
            best = Side { first: first_missing - count, end: first_missing, lead, missing };
        }
        best
    }

    fn stump(&self, span: usize, Side { first, end, lead, missing }: Side) -> Stump {
        let (entries, [positive, first_missing], x) = (self.entries(span), self.starts[span], self.examples.features());
        let column = self.sorted.spans[span].column;
        let value = |at: usize| x.row(entries[at].row as usize).get(column);
        let zeros = entries.len() < x.rows();
        let range = if first == end {
            [f64::INFINITY; 2]
        } else if x.levels(column).is_some() {
            [value(first) - 0.5, value(first) + 0.5]
        } else if end <= positive {
            let next = if end == first_missing || (end == positive && zeros) { 0.0 } else { value(end) };
            [f64::NEG_INFINITY, between(value(end - 1), next)]
        } else {
            let previous = if first == 0 || (first == positive && zeros) { 0.0 } else { value(first - 1) };
            [between(previous, value(first)), f64::INFINITY]
        };
        let inside = lead.signum();
        if first_missing < entries.len() {
            return Stump { column, range, inside, missing: missing.signum() };
        }
        // With no missing value to learn from, one goes with the greater part of the rows.
        let weight_inside: f64 = entries[first..end].iter().map(|entry| self.examples.weight(entry.row as usize)).sum();
        Stump { column, range, inside, missing: if 2.0 * weight_inside > self.weight { inside } else { -inside } }
    }
}

/// The number of leading entries whose sum leads or trails the rest by most, if that is by more than `bar`.
#[inline]
fn walk<'e>(
    entries: impl Iterator<Item = &'e Entry>,
    d: &[f64],
    known: f64,
    bar: f64,
    tie: f64,
) -> Option<(usize, f64)> {
    // Halves save a multiplication for each entry.
    let (mut half_lead, mut bar, mut best) = (-0.5 * known, 0.5 * (bar + tie), None);
    let (mut slot, mut count) = (u32::MAX, 0);
    for entry in entries {
        if half_lead.abs() > bar && entry.slot != slot {
            (bar, best) = (half_lead.abs() + 0.5 * tie, Some((count, 2.0 * half_lead)));
        }
        (half_lead, slot, count) = (half_lead + d[entry.row as usize], entry.slot, count + 1);
    }
    if half_lead.abs() > bar { Some((count, 2.0 * half_lead)) } else { best }
}
