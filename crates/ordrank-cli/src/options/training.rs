//! The options that say what to learn from and how, for `train`, `compare` and `reduce`.

use std::path::{Path, PathBuf};

use ordrank::{ColumnNames, Cost, Domain, Trainer};
use ordrank_input::{Roles, Source};

use super::cost::CostOption;
use super::lists::{self, List};
use crate::failure::{Failure, Locate, Result};
use crate::input::{Input, Rows};
use crate::options::Reading;
use crate::session::Session;

/// The learning problem: columns, scale and cost.
#[derive(clap::Args)]
pub struct Problem {
    /// The table: CSV, a workbook, Parquet, JSON Lines, Stata, SPSS, LIBSVM or ARFF; - is standard input
    pub data: PathBuf,
    /// The column to predict; a LIBSVM file needs none
    #[arg(long, short, value_name = "COL", help_heading = "Columns")]
    target: Option<String>,
    /// The scale, lowest first: low,mid,high or 1..5 [default: numbers and bands by value]
    #[arg(long, allow_hyphen_values = true, help_heading = "Columns")]
    order: Option<List>,
    /// The columns to learn from [default: all others]
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    features: Vec<List>,
    /// Columns to leave out
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    ignore: Vec<List>,
    /// Columns to read as categories, even if they hold numbers
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    categorical: Vec<List>,
    /// Columns to read as free text, even if they do not look like it
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    text: Vec<List>,
    /// A feature whose categories have an order, lowest first, such as size=small,medium,large
    #[arg(long, value_name = "COL=LEVELS", help_heading = "Columns")]
    ordered: Vec<String>,
    /// Skip the rows that have no target; without this they are an error
    #[arg(long, help_heading = "Columns")]
    drop_unlabelled: bool,
    /// absolute (the default), squared, classification, kappa, under=5,over=1, or a file with a matrix by label
    #[arg(long, help_heading = "Costs")]
    cost: Option<CostOption>,
    /// The columns of each row's own costs, in the order of the scale
    #[arg(long, value_name = "COLS", conflicts_with = "cost", help_heading = "Costs")]
    cost_columns: Vec<List>,
    /// The column of sampling or importance weights, in any unit
    #[arg(long, value_name = "COL", help_heading = "Costs")]
    pub weight: Option<String>,
    /// The column of how many cases each row stands for, as in a table of frequencies
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    pub count: Option<String>,
    /// Take the table as it is: look for no copies, subjects, counts, time order or numeric identifiers
    #[arg(long, help_heading = "Rows")]
    no_detect: bool,
    /// Make every rank count alike, however few rows it has
    #[arg(long, help_heading = "Costs")]
    pub balanced: bool,
}

/// A learner's parameters, and the rows to hold out.
#[derive(clap::Args)]
pub struct Fitting {
    /// A parameter of the learner; C=0.1,1,10 searches the values by held-out cost
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting, help_heading = "Learning")]
    pub settings: Vec<(String, String)>,
    /// The number of folds; 0 is one plain fit [default: 5, or one hold-out on large data]
    #[arg(long, value_name = "N", help_heading = "Learning")]
    pub folds: Option<usize>,
    /// Keep the rows that share a value of this column in one fold
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    group: Option<String>,
    /// Judge and tune on rows that are later in this column of dates or numbers, then fit on all
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    time: Option<String>,
    /// Hold out the rows of this file, in place of folds
    #[arg(long, value_name = "FILE", conflicts_with_all = ["folds", "time"], help_heading = "Rows")]
    validation: Option<PathBuf>,
}

impl Problem {
    /// Opens a table to learn from.
    pub fn open(&self, path: &Path, reading: &Reading, session: &Session) -> Result<Input> {
        Input::open(path, reading, self.target.as_deref().as_slice(), session)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [Some(&*self.data), self.cost.as_ref().and_then(CostOption::file)].into_iter().flatten()
    }

    pub fn cost(&self, reading: &Reading, session: &Session) -> Result<Cost> {
        self.cost.as_ref().map_or_else(|| Ok(Cost::default()), |cost| cost.read(reading, session))
    }

    pub fn cost_name(&self, cost: &Cost) -> String {
        super::cost::name(cost, &lists::flatten(&self.cost_columns))
    }

    pub fn weighed(&self, trainer: Trainer, cost: &Cost) -> Trainer {
        let trainer = trainer.cost(cost.clone());
        if self.balanced { trainer.balanced() } else { trainer }
    }

    pub fn roles(&self, source: &Source) -> Result<Roles> {
        Ok(Roles {
            target: self.target.clone(),
            order: self.order.as_ref().map(lists::scale).transpose()?,
            features: lists::columns(&self.features, source),
            ignore: lists::columns(&self.ignore, source),
            categorical: lists::columns(&self.categorical, source),
            text: lists::columns(&self.text, source),
            ordered: self.ordered.iter().map(|text| lists::ordered(text, source)).collect::<Result<_>>()?,
            weight: self.weight.clone(),
            cost_columns: lists::columns(&self.cost_columns, source),
            count: self.count.clone(),
            no_detect: self.no_detect,
            drop_unlabelled: self.drop_unlabelled,
            ..Roles::default()
        })
    }
}

impl Fitting {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.validation.as_deref().into_iter()
    }

    /// Gives `trainer` the folds, and each setting whose name `applies` lets through.
    pub fn configure(&self, mut trainer: Trainer, applies: impl Fn(&str) -> bool) -> Result<Trainer> {
        for (name, value) in self.settings.iter().filter(|(name, _)| applies(name)) {
            let declared = trainer.about().parameters.iter().find(|parameter| parameter.name == name);
            trainer = match declared.map(|parameter| parameter.domain) {
                None | Some(Domain::List | Domain::Identifiers | Domain::Groups) => trainer.set(name, value)?,
                Some(_) => {
                    let values = value.parse::<List>().map_err(|why| Failure::new(format!("--set {name}: {why}")))?;
                    trainer.search(name, values.items)?
                }
            };
        }
        Ok(match self.folds {
            Some(folds) => trainer.folds(folds),
            None => trainer,
        })
    }

    /// The training rows for `trainers`, and the validation rows if there are any.
    pub fn read(
        &self,
        problem: &Problem,
        trainers: &[&Trainer],
        reading: &Reading,
        session: &Session,
    ) -> Result<(Rows, Option<Rows>)> {
        let input = problem.open(&problem.data, reading, session)?;
        let (group, time) = (self.group.clone(), self.time.clone());
        let mut roles = Roles { group, time, ..problem.roles(&input.source)? };
        roles.identifiers.extend(trainers.iter().flat_map(|trainer| trainer.identifier_columns()).map(str::to_owned));
        if !roles.features.is_empty() {
            let listed = ColumnNames::new(&roles.features);
            roles.features.extend(roles.identifiers.iter().filter(|name| !listed.has(name)).cloned());
        }
        let training = Rows::read(input, &roles)?;
        let Some(path) = &self.validation else { return Ok((training, None)) };
        let validation =
            training.read_alike(Input::open(path, reading, &training.schema().names(), session)?, &roles)?;
        // Once training has begun, a faulty row of one file cannot be told from a row of the other.
        if let Some(trainer) = trainers.first() {
            trainer.with_examples(&validation.data, &validation.cx, |_| Ok(())).rows_of(&validation.places)?;
        }
        Ok((training, Some(validation)))
    }
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("write it as NAME=VALUE; `ordrank learners NAME` lists the names")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
