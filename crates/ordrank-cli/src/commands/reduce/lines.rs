//! Spells binary examples as lines of CSV or LIBSVM.

use std::collections::HashSet;
use std::path::PathBuf;

use ordrank::{Encoder, Row, Schema};

use crate::failure::{Failure, Result};
use crate::output::file::Output;
use crate::output::paths::named_file;
use crate::output::records::{Records, push_number};
use crate::session::Session;

/// More copies of one question than this come from a mistake, and would fill the disk.
const MOST_COPIES: f64 = 1e5;

#[derive(clap::Args)]
pub struct Layout {
    /// The format of the output
    #[arg(long, value_enum, default_value_t = Format::Csv)]
    format: Format,
    /// How k is written [default: ordered in CSV, one-hot in LIBSVM]
    #[arg(long, value_enum, value_name = "ENCODING")]
    k_encoding: Option<KEncoding>,
    /// Also write the weight of each line to this file, one a line
    #[arg(long, value_name = "FILE", value_parser = named_file)]
    pub weights_file: Option<PathBuf>,
    /// Write each question weight × TIMES times, to train a program that takes no weights
    #[arg(long, value_name = "TIMES", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = above_zero, conflicts_with = "weights_file")]
    repeat: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Csv,
    Libsvm,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum KEncoding {
    // One column from 1 to K−1, for trees.
    Ordered,
    // K−1 columns of 0 or 1, which give a linear model a threshold for each cut.
    OneHot,
}

fn above_zero(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|times: &f64| times.is_finite() && *times > 0.0).ok_or("it must be a number above 0")
}

impl Layout {
    pub fn needs_answers(&self) -> bool {
        self.repeat.is_some() || self.weights_file.is_some()
    }
}

#[derive(Clone, Copy)]
pub struct Answer {
    pub yes: bool,
    pub weight: f64,
}

pub struct Lines<'a> {
    layout: &'a Layout,
    encoder: &'a Encoder,
    records: Records,
    weights: Option<Output>,
    k_encoding: KEncoding,
    /// For each cut and answer, the fraction of a copy that rounding still owes it.
    owed: Vec<[f64; 2]>,
    values: Vec<f64>,
    /// The features of the current row, spelt once for all its questions.
    features: Vec<u8>,
    line: Vec<u8>,
}

impl<'a> Lines<'a> {
    pub fn new(layout: &'a Layout, encoder: &'a Encoder, cuts: usize, records: Records) -> Result<Self> {
        let usual = if layout.format == Format::Csv { KEncoding::Ordered } else { KEncoding::OneHot };
        Ok(Self {
            layout,
            encoder,
            records,
            weights: layout.weights_file.as_deref().map(|path| Output::create(Some(path))).transpose()?,
            k_encoding: layout.k_encoding.unwrap_or(usual),
            owed: vec![[0.0; 2]; cuts],
            values: vec![0.0; encoder.width()],
            features: Vec::new(),
            line: Vec::new(),
        })
    }

    pub fn header(&mut self, schema: &Schema, labelled: bool, session: &Session) -> Result {
        if self.layout.format == Format::Libsvm {
            return Ok(());
        }
        let mut own: Vec<String> = match self.k_encoding {
            KEncoding::Ordered => vec!["k".to_owned()],
            KEncoding::OneHot => (1..=self.owed.len()).map(|k| format!("k{k}")).collect(),
        };
        let answered = ["answer", "weight"].map(str::to_owned);
        let mut taken: HashSet<String> = own.iter().chain(&answered).cloned().collect();
        for name in self.encoder.names(schema) {
            let mut free = name.clone();
            while !taken.insert(free.clone()) {
                free.push('_');
            }
            if free != name {
                session.note(&format!("the feature {name:?} is written as {free:?}, since its name is taken"));
            }
            self.records.text(&free);
        }
        own.extend(answered.into_iter().filter(|_| labelled));
        own.iter().for_each(|name| self.records.text(name));
        self.records.end_line()
    }

    /// Writes the K−1 questions of one row.
    pub fn row(&mut self, row: Row<'_>, answers: Option<&[Answer]>) -> Result {
        self.spell_features(row);
        for k in 0..self.owed.len() {
            let (mut answer, mut copies) = (answers.map(|answers| answers[k]), 1);
            if let (Some(answer), Some(times)) = (&mut answer, self.layout.repeat) {
                copies = self.copies(k, *answer, times)?;
                answer.weight = 1.0;
            }
            self.spell_line(k, answer);
            (0..copies).try_for_each(|_| self.records.verbatim(&self.line))?;
            let Some(Answer { weight, .. }) = answer else { continue };
            if let Some(weights) = &mut self.weights {
                self.line.clear();
                push_number(&mut self.line, weight);
                self.line.push(b'\n');
                weights.write(&self.line)?;
            }
        }
        Ok(())
    }

    /// Whether the weights go nowhere.
    pub fn lose_weights(&self) -> bool {
        self.layout.format == Format::Libsvm && !self.layout.needs_answers()
    }

    pub fn finish(self, session: &Session) -> Result {
        self.records.finish(session)?;
        self.weights.map_or(Ok(()), Output::finish)
    }

    fn copies(&mut self, k: usize, answer: Answer, times: f64) -> Result<usize> {
        let owed = &mut self.owed[k][usize::from(answer.yes)];
        let due = *owed + answer.weight * times;
        if due > MOST_COPIES {
            let weight = answer.weight;
            return Err(Failure::new(format!(
                "a question of weight {weight} would be written over {MOST_COPIES} times; lower it, as in --repeat=0.001"
            )));
        }
        let copies = (due + 0.5).floor();
        *owed = due - copies;
        Ok(copies as usize)
    }

    fn spell_features(&mut self, row: Row<'_>) {
        let Self { encoder, features, values, .. } = self;
        features.clear();
        match (self.layout.format, row.as_dense()) {
            (Format::Libsvm, None) => return encoder.encode_sparse(row, |at, value| push_entry(features, at, value)),
            (Format::Csv, None) => {
                values.fill(0.0);
                encoder.encode_sparse(row, |at, value| values[at] = value);
            }
            (_, Some(_)) => encoder.encode(row, values),
        }
        for (at, &value) in values.iter().enumerate() {
            match self.layout.format {
                Format::Csv => push_cell(features, value),
                Format::Libsvm if value != 0.0 => push_entry(features, at, value),
                Format::Libsvm => {}
            }
        }
    }

    fn spell_line(&mut self, k: usize, answer: Option<Answer>) {
        let (line, width) = (&mut self.line, self.values.len());
        line.clear();
        if self.layout.format == Format::Libsvm {
            line.extend_from_slice(answer.map_or("0", |answer| if answer.yes { "+1" } else { "-1" }).as_bytes());
        }
        line.extend_from_slice(&self.features);
        match (self.layout.format, self.k_encoding) {
            (Format::Libsvm, KEncoding::Ordered) => push_entry(line, width, (k + 1) as f64),
            (Format::Libsvm, KEncoding::OneHot) => push_entry(line, width + k, 1.0),
            (Format::Csv, KEncoding::Ordered) => push_cell(line, (k + 1) as f64),
            (Format::Csv, KEncoding::OneHot) => (0..self.owed.len()).for_each(|at| push_cell(line, (at == k).into())),
        }
        if self.layout.format == Format::Csv {
            if let Some(Answer { yes, weight }) = answer {
                [yes.into(), weight].into_iter().for_each(|number| push_cell(line, number));
            }
            line.pop();
        }
        line.push(b'\n');
    }
}

fn push_cell(line: &mut Vec<u8>, value: f64) {
    push_number(line, value);
    line.push(b',');
}

/// LIBSVM counts its columns from 1.
fn push_entry(line: &mut Vec<u8>, column: usize, value: f64) {
    line.push(b' ');
    push_number(line, (column + 1) as f64);
    line.push(b':');
    push_number(line, value);
}
