//! What Python hands over, and the engine's types that are made of it.

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use ordrank::internal::text::{self, Role};
use ordrank::internal::{Domain, Field, NO_LEVEL, Schema, listing, outside};
use ordrank::{Column, Context, Cost, Dataset, Error, Result, Scale, Table, Trainer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// One column: `numbers`, or `levels` with a code for each row.
#[derive(FromPyObject)]
pub struct Cells {
    name: String,
    /// `number`, `boolean`, `date`, `category`, or `text` whose kind is to be found as in a file.
    kind: String,
    #[pyo3(from_py_with = copied)]
    numbers: Vec<f64>,
    levels: Vec<String>,
    #[pyo3(from_py_with = copied)]
    codes: Vec<u32>,
}

fn copied<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<'_, T>>()?.as_array().to_vec())
}

impl Cells {
    fn rows(&self) -> usize {
        self.numbers.len().max(self.codes.len())
    }

    /// The column as it is given.
    fn column(self) -> Result<Column> {
        let Self { name, numbers, .. } = self;
        Ok(match self.kind.as_str() {
            "number" => Column::numbers(name, numbers),
            "date" => Column::dates(name, numbers),
            "boolean" => Column::booleans(name, numbers.iter().map(|n| (!n.is_nan()).then_some(*n != 0.0))),
            _ => Column::coded(name, self.levels, self.codes)?,
        })
    }

    /// A feature, unless it is left out. Its text is read as a file's would be, and as `known` if a model has it.
    fn feature(self, known: Option<&Field>, cx: &Context) -> Result<Option<Column>> {
        let cells = self.codes.iter().map(|&code| if code == NO_LEVEL { "" } else { &self.levels[code as usize] });
        match (self.kind.as_str(), known) {
            ("text" | "category", Some(field)) => text::column_as(field, cells).map(Some),
            ("category", None) => text::infer_column(&self.name, cells, Role::Categorical, cx),
            ("text", None) => text::infer_column(&self.name, cells, Role::Inferred, cx),
            _ => self.column().map(Some),
        }
    }
}

/// Features as Python holds them.
#[derive(FromPyObject)]
pub enum Features<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, f64>, usize),
    Columns(Vec<Cells>),
}

/// Features that can be used without the GIL. Matrices stay in Python's memory.
pub enum Rows<'a> {
    Dense(&'a [f64], usize),
    Sparse(&'a [usize], &'a [u32], &'a [f64], usize),
    Columns(Vec<Cells>),
}

impl Features<'_> {
    pub fn rows(&mut self) -> PyResult<Rows<'_>> {
        Ok(match self {
            Self::Dense(matrix) => Rows::Dense(row_major(matrix)?, matrix.shape()[1]),
            Self::Sparse(starts, columns, values, width) => {
                Rows::Sparse(starts.as_slice()?, columns.as_slice()?, values.as_slice()?, *width)
            }
            Self::Columns(columns) => Rows::Columns(std::mem::take(columns)),
        })
    }
}

/// `as_slice` alone would take Fortran order too, and scramble the rows.
pub fn row_major<'a>(matrix: &'a PyReadonlyArray2<'_, f64>) -> PyResult<&'a [f64]> {
    if !matrix.is_c_contiguous() {
        return Err(PyValueError::new_err("the matrix must be stored row after row"));
    }
    Ok(matrix.as_slice()?)
}

impl<'a> Rows<'a> {
    pub fn count(&self) -> usize {
        match self {
            Self::Dense(values, width) => values.len() / width.max(&1),
            Self::Sparse(starts, ..) => starts.len().saturating_sub(1),
            Self::Columns(columns) => columns.first().map_or(0, Cells::rows),
        }
    }

    /// With the `schema` of a model, columns must come in its order.
    pub fn table(self, schema: Option<&Schema>, cx: &Context) -> Result<Table<'a>> {
        match self {
            Self::Dense(values, width) => Table::dense(values, width),
            Self::Sparse(starts, columns, values, width) => Table::sparse(starts, columns, values, width),
            Self::Columns(columns) => {
                let feature = |(j, cells): (usize, Cells)| {
                    let name = cells.name.clone();
                    cells.feature(schema.map(|schema| Field { name, ..schema.field(j) }).as_ref(), cx)
                };
                let columns = columns.into_iter().enumerate().map(feature).collect::<Result<Vec<_>>>()?;
                Table::new(columns.into_iter().flatten())
            }
        }
    }
}

/// What is known of each row beside its features.
#[derive(FromPyObject)]
pub struct Targets {
    labels: Cells,
    order: Option<Vec<String>>,
    weights: Option<Cells>,
    costs: Option<Vec<Cells>>,
    /// Whether the names of `costs` are the user's, and so may be labels.
    costs_named: bool,
    groups: Option<Cells>,
    drop_unlabelled: bool,
}

impl Targets {
    pub fn featureless(&self) -> Result<Table<'static>> {
        outside::featureless(self.labels.rows())
    }

    /// Labels `table` on the scale of `ranker`, or else on the targets' own.
    pub fn dataset<'a>(self, table: Table<'a>, ranker: Option<&ordrank::Ranker>) -> Result<Dataset<'a>> {
        let mut data = match ranker {
            Some(ranker) => ranker.dataset(table, self.labels.column()?)?,
            None => Dataset::new(table, self.labels.column()?, self.order.map(Scale::new).transpose()?)?,
        };
        if self.drop_unlabelled {
            data = data.drop_unlabelled();
        }
        if let Some(weights) = self.weights {
            data = data.with_weights(weights.column()?)?;
        }
        if let Some(groups) = self.groups {
            data = data.with_groups(groups.column()?)?;
        }
        if let Some(mut costs) = self.costs {
            let rank = |cells: &Cells| data.scale().rank_of(&cells.name);
            if self.costs_named && costs.iter().all(|cells| rank(cells).is_some()) {
                costs.sort_by_cached_key(rank);
            }
            data = data.with_costs(costs.into_iter().map(Cells::column).collect::<Result<Vec<_>>>()?)?;
        }
        Ok(data)
    }
}

/// A cost by its name, or as a matrix with or without the labels of its rows and columns.
#[derive(FromPyObject)]
pub enum Price {
    Named(String),
    Labelled(Vec<String>, Vec<String>, Vec<Vec<f64>>),
    Matrix(Vec<Vec<f64>>),
}

impl Price {
    pub fn cost(self) -> Result<Cost> {
        match self {
            Self::Named(name) => name.parse(),
            Self::Labelled(truths, predictions, rows) => Ok(Cost::labelled_matrix(truths, predictions, rows)),
            Self::Matrix(rows) => Ok(Cost::matrix(rows)),
        }
    }
}

/// How to train.
#[derive(FromPyObject)]
pub struct Settings {
    /// `None` where the features are the margins of an outside classifier.
    pub learner: Option<String>,
    /// Whether those margins are log-odds.
    log_odds: bool,
    /// Several values are a search, unless the parameter is a list.
    params: Vec<(String, Vec<String>)>,
    cost: Price,
    balanced: bool,
    class_weights: Option<Vec<(String, f64)>>,
    folds: Option<usize>,
}

impl Settings {
    pub fn trainer(self, scale: &Scale) -> Result<Trainer> {
        let mut trainer = match &self.learner {
            Some(name) => Trainer::new(name)?,
            None => Trainer::of_margins(self.log_odds),
        };
        for (name, values) in &self.params {
            let declared = trainer.about().parameters.iter().find(|parameter| parameter.name == name);
            trainer = if values.len() == 1 || declared.is_some_and(|known| matches!(known.domain, Domain::List)) {
                values.iter().try_fold(trainer, |trainer, value| trainer.set(name, value))?
            } else {
                trainer.search(name, values)?
            };
        }
        if self.balanced {
            trainer = trainer.balanced();
        }
        if let Some(given) = self.class_weights {
            let mut weights = vec![1.0; scale.ranks()];
            for (label, weight) in given {
                weights[rank_on(scale, &label, "`class_weight`")?] = weight;
            }
            trainer = trainer.rank_weights(weights);
        }
        if let Some(folds) = self.folds {
            trainer = trainer.folds(folds);
        }
        Ok(trainer.cost(self.cost.cost()?))
    }
}

/// The rank of a label that `source` has.
pub fn rank_on(scale: &Scale, label: &str, source: &str) -> Result<usize> {
    let unknown = || format!("{source} has the label {label:?}, which is not on the scale {}", listing(scale.labels()));
    scale.rank_of(label).ok_or_else(|| Error::input(unknown()))
}
