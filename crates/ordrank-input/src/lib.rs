//! Reads tables from files as people have them.

mod formula;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use formula::guard_formula;
use ordrank::internal::text::{Role, column_as, infer_column};
use ordrank::internal::{Field, Kind, Schema, no_such_column, parse_number};
use ordrank::{Column, Context, Dataset, Error, ErrorKind, Message, Result, Scale, Table};

/// How a file is written, where that should not be detected.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files", about = None, long_about = None)]
pub struct Dialect {
    /// The character between cells [default: detected]
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Option<char>,
}

/// What each column is for.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The column of labels. A LIBSVM file needs none.
    pub target: Option<String>,
    /// The scale, if the user gave it.
    pub order: Option<Scale>,
    /// The features; if empty, every column without another role.
    pub features: Vec<String>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
    /// Features that hold categories, whatever they look like.
    pub categorical: Vec<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The columns of each row's own costs, in the order of the scale.
    pub cost_columns: Vec<String>,
    /// The column whose equal values stay in one fold.
    pub group: Option<String>,
    /// Whether rows without a label are skipped.
    pub drop_unlabelled: bool,
}

/// Where the rows of a table lie in their file.
#[derive(Clone, Debug)]
pub struct Places(Arc<(String, Vec<u64>)>);

impl Places {
    /// The name of the file.
    pub fn name(&self) -> &str {
        &self.0.0
    }

    /// The place of a row of the table, such as `line 7`.
    pub fn describe(&self, row: usize) -> String {
        self.0.1.get(row).map_or_else(|| format!("row {}", row + 1), |line| format!("line {line}"))
    }
}

/// Some rows of a stream.
#[derive(Debug)]
pub struct Batch {
    /// The model's columns.
    pub table: Table<'static>,
    /// The cells of each kept column, as written.
    pub kept: Vec<Vec<String>>,
}

/// The rows of a file, a batch at a time.
pub struct Batches(Option<Batch>);

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        self.0.take().map(Ok)
    }
}

/// An opened file.
pub struct Source {
    places: Places,
    names: Vec<String>,
    rows: Vec<csv::StringRecord>,
    sparse: Option<(Vec<usize>, Vec<u32>, Vec<f64>)>,
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, dialect: &Dialect, _cx: &Context) -> Result<Self> {
        let mut text = String::new();
        let piped = path == Path::new("-");
        let read = if piped {
            std::io::stdin().read_to_string(&mut text)
        } else {
            std::fs::File::open(path).and_then(|mut file| file.read_to_string(&mut text))
        };
        read.map_err(|error| Error::new(ErrorKind::Io, format!("cannot be read: {error}")))?;
        let name = if piped { "standard input".to_owned() } else { path.display().to_string() };
        let first = text.lines().next().unwrap_or_default();
        if first.split_whitespace().next().and_then(parse_number).is_some() && first.contains(':') {
            return Self::libsvm(name, &text);
        }
        let commonest = ['|', '\t', ';', ','].into_iter().max_by_key(|&c| first.matches(c).count());
        let delimiter = dialect.delimiter.or(commonest).unwrap_or(',') as u8;
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(text.as_bytes());
        let bad = |error: csv::Error| Error::input(error.to_string());
        let names = reader.headers().map_err(bad)?.iter().map(|name| name.trim().to_owned()).collect();
        let rows: Vec<csv::StringRecord> = reader.records().collect::<Result<_, _>>().map_err(bad)?;
        let lines = rows.iter().filter_map(|row| Some(row.position()?.line())).collect();
        Ok(Self { places: Places(Arc::new((name, lines))), names, rows, sparse: None })
    }

    fn libsvm(name: String, text: &str) -> Result<Self> {
        let (mut starts, mut columns, mut values, mut rows, mut lines) = (vec![0], vec![], vec![], vec![], vec![]);
        for (line, content) in (1..).zip(text.lines()) {
            let mut words = content.split_whitespace();
            let Some(label) = words.next() else { continue };
            for word in words {
                let entry =
                    word.split_once(':').and_then(|(j, x)| j.parse::<u32>().ok()?.checked_sub(1).zip(parse_number(x)));
                let (column, value) =
                    entry.ok_or_else(|| Error::input(format!("line {line} has {word:?}, not index:value")))?;
                columns.push(column);
                values.push(value);
            }
            starts.push(values.len());
            rows.push(vec![label].into());
            lines.push(line);
        }
        let (places, names) = (Places(Arc::new((name, lines))), vec!["label".to_owned()]);
        Ok(Self { places, names, rows, sparse: Some((starts, columns, values)) })
    }

    /// Whether the file has a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// A handle that tells where rows lie, during and after reading.
    pub fn places(&self) -> Places {
        self.places.clone()
    }

    /// Reads the file for training, and infers the kind of each column.
    pub fn into_dataset(mut self, roles: &Roles, cx: &Context) -> Result<Dataset<'static>> {
        let target = self.target(roles)?;
        let table = if let Some((starts, columns, values)) = self.sparse.take() {
            let width = columns.iter().max().map_or(0, |&last| last as usize + 1);
            Table::sparse(starts, columns, values, width)?
        } else {
            let others = || {
                roles
                    .target
                    .iter()
                    .chain(&roles.weight)
                    .chain(&roles.group)
                    .chain(&roles.ignore)
                    .chain(&roles.cost_columns)
            };
            let names = if roles.features.is_empty() { &self.names } else { &roles.features };
            let mut columns = Vec::new();
            for name in names.iter().filter(|name| others().all(|other| other != *name)) {
                let role = if roles.categorical.contains(name) { Role::Categorical } else { Role::Inferred };
                columns.extend(infer_column(name, self.cells(name)?, role, cx)?);
            }
            Table::new(columns)?
        };
        self.complete(Dataset::new(table, target, roles.order.clone())?, roles)
    }

    /// Reads labelled rows in the columns of a model.
    pub fn into_dataset_like(
        mut self,
        schema: &Schema,
        roles: &Roles,
        label: impl FnOnce(Table<'static>, Column) -> Result<Dataset<'static>>,
        _cx: &Context,
    ) -> Result<Dataset<'static>> {
        let target = self.target(roles)?;
        let data = label(self.table_like(schema)?, target)?;
        self.complete(data, roles)
    }

    /// Streams the columns of a model, and the cells of the columns in `keep`.
    pub fn into_batches(mut self, schema: &Schema, keep: &[String], _cx: &Context) -> Result<Batches> {
        let kept = keep.iter().map(|name| Ok(self.cells(name)?.map(str::to_owned).collect())).collect::<Result<_>>()?;
        Ok(Batches(Some(Batch { table: self.table_like(schema)?, kept })))
    }

    /// The header and the rows as text.
    pub fn into_records(self) -> Result<Vec<Vec<String>>> {
        let rows = self.rows.iter().map(|row| row.iter().map(str::to_owned).collect());
        Ok(std::iter::once(self.names).chain(rows).collect())
    }

    fn cells(&self, name: &str) -> Result<impl Iterator<Item = &str>> {
        let column =
            self.names.iter().position(|known| known == name).ok_or_else(|| no_such_column(name, &self.names))?;
        Ok(self.rows.iter().map(move |row| formula::unguard(&row[column])))
    }

    fn target(&self, roles: &Roles) -> Result<Column> {
        let name = if self.sparse.is_some() { Some("label") } else { roles.target.as_deref() };
        let name =
            name.ok_or_else(|| Error::input(Message::new("name the column to predict with ").setting("target")))?;
        Ok(Column::categories(name, self.cells(name)?))
    }

    fn table_like(&mut self, schema: &Schema) -> Result<Table<'static>> {
        if let Some((starts, columns, values)) = self.sparse.take() {
            return Table::sparse(starts, columns, values, schema.width());
        }
        let columns = schema.fields().iter().map(|field| column_as(field, self.cells(&field.name)?));
        Table::new(columns.collect::<Result<Vec<_>>>()?)
    }

    fn complete(&self, mut data: Dataset<'static>, roles: &Roles) -> Result<Dataset<'static>> {
        let numbers = |name: &String| column_as(&Field { name: name.clone(), kind: Kind::Number }, self.cells(name)?);
        if let Some(name) = &roles.weight {
            data = data.with_weights(numbers(name)?)?;
        }
        if !roles.cost_columns.is_empty() {
            data = data.with_costs(roles.cost_columns.iter().map(numbers).collect::<Result<Vec<_>>>()?)?;
        }
        if let Some(name) = &roles.group {
            data = data.with_groups(Column::categories(name, self.cells(name)?))?;
        }
        Ok(if roles.drop_unlabelled { data.drop_unlabelled() } else { data })
    }
}
