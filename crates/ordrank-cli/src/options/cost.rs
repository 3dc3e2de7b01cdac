//! `--cost`: a name, two prices, or the file of a matrix.

use std::path::Path;

use ordrank::text::parse_number;
use ordrank::{Cost, Ranker};

use crate::failure::{Failure, Locate, Result};
use crate::input::Input;
use crate::options::Reading;
use crate::session::Session;

#[derive(Clone, Debug)]
pub struct CostOption(String);

impl From<&str> for CostOption {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl CostOption {
    /// The file of the matrix, if it is one.
    pub fn file(&self) -> Option<&Path> {
        let path = Path::new(&self.0);
        let like_a_path = !self.0.contains('=') && self.0.contains(['.', '/', '\\']) || self.0 == "-";
        (self.0.parse::<Cost>().is_err() && (like_a_path || path.exists())).then_some(path)
    }

    pub fn read(&self, reading: &Reading, session: &Session) -> Result<Cost> {
        let Some(path) = self.file() else { return Ok(self.0.parse()?) };
        let Input { source, places, .. } = Input::open(path, &reading.of_text(), &[], session)?;
        matrix(&source.into_records().reading(&places)?).map_err(|problem| {
            let shape =
                "a cost matrix has the predicted labels in its first row and the true labels in its first column";
            Failure::new(format!("{}: {problem}; {shape}", places.name()))
        })
    }
}

fn matrix(records: &[Vec<String>]) -> Result<Cost, String> {
    let [header, rows @ ..] = records else { return Err("the file is empty".to_owned()) };
    if header.len() < 3 || rows.len() < 2 {
        return Err("the table is too small".to_owned());
    }
    let (mut truths, mut costs) = (Vec::new(), Vec::new());
    for row in rows {
        let truth = row.first().cloned().unwrap_or_default();
        let price = |column: usize| {
            let cell = row.get(column).map_or("", String::as_str);
            let place = || format!("the row {truth:?} has {cell:?} under {:?}, which is not a number", header[column]);
            parse_number(cell).ok_or_else(place)
        };
        costs.push((1..header.len()).map(price).collect::<Result<_, _>>()?);
        truths.push(truth);
    }
    Ok(Cost::labelled_matrix(truths, header[1..].to_vec(), costs))
}

/// The name of the cost that a model was trained for.
pub fn of_model(ranker: &Ranker) -> String {
    name(ranker.cost(), ranker.cost_columns())
}

/// The name of a cost, unless `columns` give each row its own.
pub fn name(cost: &Cost, columns: &[String]) -> String {
    match columns {
        [] if cost.is_kappa() => "1 − kappa".to_owned(),
        [] => cost.to_string(),
        _ => format!("each row's own, from {}", columns.join(", ")),
    }
}
