//! `ordrank predict`

use std::collections::HashSet;
use std::path::PathBuf;

use ordrank::{Explanation, InputNotes, Kind, Predictions, Ranker, Scale, Words};

use crate::failure::{Failure, Locate, Result};
use crate::input::{self, Input};
use crate::options::Reading;
use crate::options::lists::{self, List};
use crate::options::policy::Deciding;
use crate::output::paths::check_paths;
use crate::output::records::{Destination, Records, probability_columns};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Predict {
    /// The model that `train` saved
    model: PathBuf,
    /// The table, whose columns are matched by name; - is standard input
    data: PathBuf,
    /// Columns to copy to the output, such as an identifier
    #[arg(long, value_name = "COLS")]
    keep: Vec<List>,
    /// Add the score, which orders rows more finely than their labels
    #[arg(long)]
    score: bool,
    /// Add the probability of each label, and the expected label
    #[arg(long)]
    proba: bool,
    /// Add the expected cost of each prediction, by which to pick the rows that a person should see
    #[arg(long)]
    risk: bool,
    /// Add each column's effect on the score; with the baseline they add up to it
    #[arg(long)]
    explain: bool,
    /// Add the N strongest words of each column of free text, with their parts of its score
    #[arg(long, value_name = "N")]
    words: Option<usize>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    reading: Reading,
}

/// Some columns of the output for one batch, row after row.
enum Block {
    Labels { ranks: Vec<usize>, width: usize },
    Numbers { values: Vec<f64>, width: usize },
    Words(Words),
}

impl Predict {
    pub fn run(&self, session: &Session) -> Result {
        check_paths([&*self.model, &self.data].into_iter().chain(self.deciding.file()), &[self.destination.path()])?;
        let ranker = input::model(&self.model)?;
        let policy = self.deciding.policy(&self.reading, session)?;
        // What the model cannot give is refused before a line is written.
        self.blocks(&ranker.no_predictions().following(&policy, &session.cx)?)?;

        let Input { source, places, cx } = Input::open(&self.data, &self.reading, &ranker.schema().names(), session)?;
        let keep = lists::columns(&self.keep, &source);
        let header = self.header(&keep, &ranker)?;
        let batches = source.into_batches(ranker.schema(), &keep, &cx).reading(&places)?;
        let (mut records, mut input_notes) = (self.destination.open(session)?, InputNotes::default());
        let mut header = Some(header);
        for batch in batches {
            let batch = batch.reading(&places)?;
            let predictions = ranker.predict_batch(&batch.table, &mut input_notes, &cx).reading(&places)?;
            let mut blocks = self.blocks(&predictions.following(&policy, &cx)?)?;
            if self.explain {
                blocks.extend(Block::of_explanation(&ranker.explain(&batch.table, &cx).reading(&places)?));
            }
            if let Some(most) = self.words {
                blocks.extend(ranker.words(&batch.table, most).reading(&places)?.into_iter().map(Block::Words));
            }
            write_header(header.take(), &mut records)?;
            for row in 0..batch.table.rows() {
                batch.kept.iter().for_each(|column| records.text(&column[row]));
                blocks.iter().for_each(|block| block.write(row, ranker.scale(), &mut records));
                records.end_line()?;
            }
        }
        write_header(header, &mut records)?;
        records.finish(session)?;
        input_notes.report(&cx);
        if self.explain && !ranker.explains_exactly() {
            cx.note("some of this model's effects are sampled estimates; they still add up to the score");
        }
        Ok(())
    }

    fn header(&self, keep: &[String], ranker: &Ranker) -> Result<Vec<String>> {
        let mut header = keep.to_vec();
        header.push("prediction".to_owned());
        if self.score {
            header.push("score".to_owned());
        }
        if self.proba {
            header.extend(probability_columns(ranker.scale()));
        }
        if self.deciding.asks_for_intervals() {
            header.extend(["lower", "upper"].map(str::to_owned));
        }
        if self.risk {
            header.push("risk".to_owned());
        }
        if self.explain {
            let schema = ranker.schema();
            header.push("baseline".to_owned());
            header.extend((0..schema.width()).map(|column| format!("effect_{}", schema.name(column))));
        }
        if self.words.is_some() {
            let mut texts = ranker.schema().fields().iter().filter(|field| field.kind == Kind::Text).peekable();
            texts.peek().ok_or_else(|| Failure::new("this model reads no free text; leave out --words"))?;
            header.extend(texts.map(|field| format!("words_{}", field.name)));
        }
        let mut seen = HashSet::new();
        match header.iter().find(|name| !seen.insert(*name)) {
            Some(name) => Err(Failure::new(format!(
                "the output would have two columns named {name:?}; take it out of --keep, or rename it in the table"
            ))),
            None => Ok(header),
        }
    }

    /// The columns after the kept ones, in the order of [`header`](Self::header).
    fn blocks(&self, predictions: &Predictions<'_>) -> Result<Vec<Block>> {
        let ranks = predictions.ranks();
        let numbers = |values: Vec<f64>| Block::Numbers { width: values.len() / ranks.len().max(1), values };
        let mut blocks = Vec::new();
        if self.score {
            blocks.push(numbers(predictions.scores()));
        }
        if self.proba {
            blocks.extend([predictions.probabilities()?, predictions.expected()?].map(numbers));
        }
        if self.deciding.asks_for_intervals() {
            let ends = predictions.ranges()?.into_iter().flat_map(|range| [*range.start(), *range.end()]);
            blocks.push(Block::Labels { ranks: ends.collect(), width: 2 });
        }
        if self.risk {
            blocks.push(numbers(predictions.risks()?));
        }
        blocks.insert(0, Block::Labels { ranks, width: 1 });
        Ok(blocks)
    }
}

impl Block {
    fn of_explanation(explanation: &Explanation) -> [Self; 2] {
        let (values, width) = (explanation.effects().to_vec(), explanation.columns().len());
        [
            Self::Numbers { values: vec![explanation.baseline(); values.len() / width], width: 1 },
            Self::Numbers { values, width },
        ]
    }

    fn write(&self, row: usize, scale: &Scale, records: &mut Records) {
        match self {
            Self::Labels { ranks, width } => {
                ranks[row * width..][..*width].iter().for_each(|&rank| records.text(&scale.labels()[rank]));
            }
            Self::Numbers { values, width } => {
                values[row * width..][..*width].iter().for_each(|&value| records.number(value));
            }
            Self::Words(words) => {
                records.text(
                    &Vec::from_iter(words.rows[row].iter().map(|(word, part)| format!("{word} {part:+.2}"))).join("; "),
                );
            }
        }
    }
}

/// The header waits for the first batch, so that a file that is refused leaves no output.
fn write_header(header: Option<Vec<String>>, records: &mut Records) -> Result {
    let Some(header) = header else { return Ok(()) };
    header.iter().for_each(|name| records.text(name));
    records.end_line()
}
