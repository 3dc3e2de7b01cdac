//! What all users share: the thresholds, and the effects of the other columns.
//!
//! Each block trains a copy of its own, and the copies are averaged after each diagonal.

use super::lanes::{self, Line};

const NOT_COPIED: u32 = u32::MAX;

pub(super) struct Shared {
    pub thresholds: Vec<Line>,
    /// The weight of the rows that the thresholds have met.
    pub seen: f32,
    /// A record for each input.
    pub inputs: Vec<Line>,
    /// The lines of a record.
    stride: usize,
}

/// One block's copy. It takes an input's record only on meeting it, since a category may have many levels.
pub(super) struct Draft<'a> {
    original: &'a Shared,
    pub thresholds: Vec<Line>,
    pub seen: f32,
    pub records: Vec<Line>,
    /// For each input, its place among the copied ones.
    places: Vec<u32>,
    /// The copied inputs, and how often each was met.
    copied: Vec<(usize, f32)>,
}

/// What a block has made of its copy.
pub(super) struct Revision {
    rows: usize,
    thresholds: Vec<Line>,
    seen: f32,
    records: Vec<Line>,
    copied: Vec<(usize, f32)>,
}

impl Shared {
    pub fn new(starting_thresholds: &[f64], inputs: usize, stride: usize) -> Self {
        let mut thresholds = vec![Line::default(); lanes::lines(starting_thresholds.len())];
        lanes::fill(&mut thresholds, starting_thresholds.iter().map(|&theta| theta as f32));
        Self { thresholds, seen: 0.0, inputs: vec![Line::default(); inputs * stride], stride }
    }

    pub fn draft(&self) -> Draft<'_> {
        Draft {
            original: self,
            thresholds: self.thresholds.clone(),
            seen: self.seen,
            records: Vec::new(),
            places: vec![NOT_COPIED; self.inputs.len() / self.stride],
            copied: Vec::new(),
        }
    }

    /// Takes the mean of the revisions, each weighed by how often it met the parameter.
    pub fn merge(&mut self, revisions: &[Revision]) {
        let blend = |mean: &mut [Line], other: &[Line], share: f32| {
            mean.iter_mut().zip(other).for_each(|(mean, &other)| *mean = (1.0 - share) * *mean + share * other);
        };
        let (mut rows, mut meetings) = (0, vec![0.0; self.inputs.len() / self.stride]);
        for revision in revisions.iter().filter(|revision| revision.rows > 0) {
            rows += revision.rows;
            let share = revision.rows as f32 / rows as f32;
            blend(&mut self.thresholds, &revision.thresholds, share);
            self.seen += share * (revision.seen - self.seen);
            for (&(input, met), record) in revision.copied.iter().zip(revision.records.chunks(self.stride)) {
                meetings[input] += met;
                blend(&mut self.inputs[input * self.stride..][..self.stride], record, met / meetings[input]);
            }
        }
    }
}

impl Draft<'_> {
    /// Where the record of an input starts in [`records`](Self::records).
    #[inline]
    pub fn meet(&mut self, input: usize) -> usize {
        let stride = self.original.stride;
        if self.places[input] == NOT_COPIED {
            self.places[input] = self.copied.len() as u32;
            self.copied.push((input, 0.0));
            self.records.extend_from_slice(&self.original.inputs[input * stride..][..stride]);
        }
        let place = self.places[input] as usize;
        self.copied[place].1 += 1.0;
        place * stride
    }

    pub fn finish(self, rows: usize) -> Revision {
        Revision { rows, thresholds: self.thresholds, seen: self.seen, records: self.records, copied: self.copied }
    }
}
