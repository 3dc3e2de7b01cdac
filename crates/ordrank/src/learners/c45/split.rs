//! Chooses a node's test: the highest gain ratio among the tests of at least average gain.
//!
//! Information is in bits times cases, until a test is scored.

use super::cases::{Cases, Counts, Questions};
use super::model::Test;
use crate::numeric::between;
use crate::table::sorted_columns::{Entry, Span};

/// Weights and information that are closer than this are equal.
const TINY: f64 = 1e-6;

/// How far below the average gain a test may be, in bits for each case.
const GAIN_SLACK: f64 = 1e-3;

pub(super) struct Splitter<'a> {
    pub questions: &'a Questions<'a>,
    spans: Vec<Span>,
    min_cases: f64,
    /// n log₂ n for whole n, which most weights are.
    table: Vec<f64>,
}

/// The cases of a node that share one value.
#[derive(Clone, Copy)]
struct Group {
    counts: Counts,
    /// Where to read the value: one of the node's parts, or none for zero.
    part: Option<u32>,
}

struct Scored {
    test: Test,
    gain: f64,
    ratio: f64,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(questions: &'a Questions<'a>, spans: Vec<Span>, min_cases: f64) -> Self {
        let size = (questions.examples.rows() * questions.examples.cuts()).min(1 << 16);
        let table = (0..=size).map(|n| n as f64 * (n.max(1) as f64).log2()).collect();
        Self { questions, spans, min_cases, table }
    }

    pub(super) fn may_split(&self, counts: Counts) -> bool {
        counts.errors() > TINY * self.min_cases.min(1.0) && counts.total() >= 2.0 * self.min_cases - TINY
    }

    /// The best test, if any gains. The rows of `entries` are positions among the parts of `cases`.
    pub(super) fn best(&self, cases: &Cases, mut entries: &[Entry], all: Counts) -> Option<Test> {
        let counts: Vec<Counts> = cases.parts.iter().map(|&part| self.questions.counts(part, &cases.cuts)).collect();
        let x = self.questions.examples.features();
        let (mut tests, mut groups, mut spans) = (Vec::new(), Vec::new(), &self.spans[..]);
        let (mut gains, mut averaged) = (0.0, 0.0);
        while let Some(first) = entries.first() {
            spans = &spans[leading(spans, |span| span.missing < first.slot)..];
            let (own, rest) = entries.split_at(leading(entries, |entry| entry.slot <= spans[0].missing));
            let (column, known) = (spans[0].column, gather(&spans[0], own, &counts, all, &mut groups));
            let value =
                |group: &Group| group.part.map_or(0.0, |at| x.row(cases.parts[at as usize].row as usize).get(column));
            let scored = match spans[0].zero {
                Some(_) => self.ordered(&groups, known, all, |at| Test::Number {
                    column,
                    limit: between(value(&groups[at - 1]), value(&groups[at])),
                }),
                None => self.unordered(&groups, known, all, || Test::Category {
                    column,
                    levels: groups.iter().map(|group| value(group) as u32).collect(),
                }),
            };
            // A column with nearly a level for each row gains much and means little, so it does not set the bar.
            let ordinary = x.levels(column).is_none_or(|levels| (levels.len() as f64) < 0.3 * self.questions.weight);
            if let Some(scored) = scored.as_ref().filter(|_| ordinary) {
                (gains, averaged) = (gains + scored.gain, averaged + 1.0);
            }
            tests.extend(scored);
            entries = rest;
        }
        if let Some(scored) = self.on_k(cases, all) {
            (gains, averaged) = (gains + scored.gain, averaged + 1.0);
            tests.push(scored);
        }
        let bar = if averaged > 0.0 { gains / averaged - GAIN_SLACK } else { 0.0 };
        let eligible = tests.into_iter().filter(|scored| scored.gain >= bar && scored.ratio > 1e-9);
        eligible.reduce(|best, next| if next.ratio > best.ratio + 1e-9 { next } else { best }).map(|scored| scored.test)
    }

    fn on_k(&self, cases: &Cases, all: Counts) -> Option<Scored> {
        if cases.cuts.len() < 2 {
            return None;
        }
        let asked = cases.cuts.clone().zip(self.questions.by_cut(cases)).filter(|(_, counts)| counts.total() > 0.0);
        let (cuts, groups): (Vec<usize>, Vec<Group>) =
            asked.map(|(k, counts)| (k, Group { counts, part: None })).unzip();
        self.ordered(&groups, all, all, |at| Test::Cut(cuts[at - 1].midpoint(cuts[at]) + 1))
    }

    /// The best cut between rising groups. Its gain pays for the choice among all the cuts that were allowed.
    fn ordered(&self, groups: &[Group], known: Counts, all: Counts, test: impl Fn(usize) -> Test) -> Option<Scored> {
        let least = (0.05 * known.total()).min(25.0).max(self.min_cases) - TINY;
        let (before, weight) = (self.information(known), known.total());
        // A gain is at most χ²/ln 2, which needs no logarithm and rules most cuts out.
        let bar_of = |gain: f64| gain * std::f64::consts::LN_2 * known.yes * known.no / weight;
        let (mut left, mut allowed, mut best, mut gain, mut bar) = (Counts::default(), 0_u32, None, 0.0, 0.0);
        for (at, group) in groups.split_last()?.1.iter().enumerate() {
            left += group.counts;
            let right = known - left;
            if left.total() < least || right.total() < least {
                continue;
            }
            allowed += 1;
            if (left.yes * known.no - left.no * known.yes).powi(2) > bar * left.total() * right.total() {
                let here = before - self.information(left) - self.information(right);
                if here > gain + TINY {
                    (best, gain, bar) = (Some((at + 1, left.total())), here, bar_of(here));
                }
            }
        }
        let (at, left) = best?;
        let gain = gain - f64::from(allowed).log2();
        (gain > TINY).then(|| self.scored(test(at), gain, [left, weight - left], known, all))
    }

    /// A branch for each group.
    fn unordered(&self, groups: &[Group], known: Counts, all: Counts, test: impl Fn() -> Test) -> Option<Scored> {
        let sizes = || groups.iter().map(|group| group.counts.total());
        sizes().filter(|&size| size >= self.min_cases - TINY).nth(1)?;
        let gain = self.information(known) - groups.iter().map(|group| self.information(group.counts)).sum::<f64>();
        Some(self.scored(test(), gain, sizes(), known, all))
    }

    /// Missing values bring no gain, and count as one more branch in the information of the split itself.
    fn scored(
        &self,
        test: Test,
        gain: f64,
        sizes: impl IntoIterator<Item = f64>,
        known: Counts,
        all: Counts,
    ) -> Scored {
        let branches = sizes.into_iter().chain([(all - known).total()]).map(|size| self.n_log_n(size));
        let split = self.n_log_n(all.total()) - branches.sum::<f64>();
        Scored { test, gain: gain / all.total(), ratio: if split > TINY { gain / split } else { 0.0 } }
    }

    #[inline]
    fn information(&self, counts: Counts) -> f64 {
        self.n_log_n(counts.total()) - self.n_log_n(counts.yes) - self.n_log_n(counts.no)
    }

    #[inline]
    fn n_log_n(&self, n: f64) -> f64 {
        match self.table.get(n as u32 as usize) {
            Some(&known) if f64::from(n as u32) == n => known,
            _ if n > 0.0 => n * n.log2(),
            _ => 0.0,
        }
    }
}

/// Groups one column's entries by value, with the zeros in their place, and gives the counts of all known values.
fn gather(span: &Span, entries: &[Entry], counts: &[Counts], all: Counts, groups: &mut Vec<Group>) -> Counts {
    let sum = |entries: &[Entry]| entries.iter().map(|entry| counts[entry.row as usize]).sum::<Counts>();
    let (present, missing) =
        entries.split_at(entries.len() - entries.iter().rev().take_while(|e| e.slot == span.missing).count());
    let (known, mut stored) = (all - sum(missing), Counts::default());
    groups.clear();
    groups.resize(present.len(), Group { counts: Counts::default(), part: None });
    // Without a branch on whether the value is new, which ties would make hard to predict.
    let (mut count, mut slot) = (0, u32::MAX);
    for entry in present {
        count += usize::from(entry.slot != slot);
        slot = entry.slot;
        let (group, counts) = (&mut groups[count - 1], counts[entry.row as usize]);
        *group = Group { counts: group.counts + counts, part: Some(entry.row) };
        stored += counts;
    }
    groups.truncate(count);
    if let Some(zero) = span.zero.filter(|_| entries.len() < counts.len()) {
        let negative = &present[..present.partition_point(|entry| entry.slot < zero)];
        groups.insert(negative.chunk_by(|a, b| a.slot == b.slot).count(), Group { counts: known - stored, part: None });
    }
    known
}

/// As `partition_point`, but quick when few items lead.
fn leading<T>(items: &[T], leads: impl Fn(&T) -> bool) -> usize {
    let mut reach = 1;
    while items.get(reach).is_some_and(&leads) {
        reach *= 4;
    }
    items[..reach.min(items.len())].partition_point(leads)
}
