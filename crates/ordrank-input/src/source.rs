//! An opened file, and the things that it can be read as.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ordrank::{Column, Context, Dataset, Error, Message, Result, Schema, Table};

use crate::cells::{ColumnBuilder, missing_codes, with_decimal_point};
use crate::dialect::Dialect;
use crate::header::{Header, Storage, Usage};
use crate::places::Places;
use crate::plan::{Plan, Roles, declared_order};
use crate::sink::{Reader, Sink, Sinks, take_columns};
use crate::stream::{Stream, is_dash, name_of};
use crate::{formats, limits, unmarked_totals};

/// A file, or standard input, whose format and header are known and whose rows are still to be read.
pub struct Source {
    pub(crate) header: Header,
    pub(crate) reader: Box<dyn Reader>,
    pub(crate) places: Places,
    /// The bytes taken from the file, and its size.
    bytes: (Arc<AtomicU64>, u64),
}

impl Source {
    /// Opens a file, a folder of Parquet parts, or standard input for `-`. Notes say what was detected, unless it is plain CSV.
    ///
    /// `expected` are names of columns that it should have, which tell its header from a title.
    pub fn open(path: &Path, dialect: &Dialect, expected: &[&str], cx: &Context) -> Result<Self> {
        let (bytes, ((mut header, reader), noun)) = if path.is_dir() && !is_dash(path) {
            (Default::default(), (formats::open_folder(path, dialect, cx)?, "row"))
        } else {
            let stream = Stream::open(path, cx)?;
            ((Arc::clone(&stream.taken), stream.size), formats::open(stream, dialect, expected, cx)?)
        };
        if !dialect.missing.is_empty() && header.storage != Storage::Dense {
            let problem = " does not apply to a sparse file; write nan in LIBSVM, and ? in ARFF";
            return Err(Error::input(Message::new("").setting("missing").text(problem)));
        }
        header.missing = missing_codes(&dialect.missing).with(header.missing.words());
        Ok(Self { places: Places::new(&name_of(path), noun, &header.parts), header, reader, bytes })
    }

    /// Whether the file has a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        self.header.names.has(name)
    }

    /// A handle that tells where rows lie, during and after reading.
    pub fn places(&self) -> Places {
        self.places.clone()
    }

    /// Reads the file for training, and infers the kind of each column.
    pub fn into_dataset(mut self, roles: &Roles, cx: &Context) -> Result<Dataset<'static>> {
        let mut plan = Plan::new(&self.header);
        let target = plan.add_roles(roles)?;
        let first_feature = plan.sinks.columns.len();
        plan.add_inferred(roles, target, cx)?;
        let mut sinks = plan.sinks;
        self.read_all(&mut sinks, cx)?;
        let mut features = sinks.columns.split_off(first_feature);
        let labels = || sinks.columns[0].1.builder().map_or_else(Vec::new, ColumnBuilder::label_codes);
        let features = take_columns(&mut features, |builder| builder.finish(&labels, cx))?;
        let table = sinks.sparse.as_mut().map_or_else(|| Table::new(features), |sparse| sparse.take())?;
        let order =
            roles.order.clone().map_or_else(|| declared_order(&self.header, target, cx), |order| Ok(Some(order)))?;
        complete(&mut sinks, roles, |target| Dataset::new(table, target, order), cx)
            .inspect(|data| unmarked_totals::point_out(data, cx))
    }

    /// Reads labelled rows in the columns of a model. `label` puts the target on the model's scale.
    pub fn into_dataset_like(
        mut self,
        schema: &Schema,
        roles: &Roles,
        label: impl FnOnce(Table<'static>, Column) -> Result<Dataset<'static>>,
        cx: &Context,
    ) -> Result<Dataset<'static>> {
        let (mut sinks, first_feature) = self.sinks_like(schema, roles, cx)?;
        self.read_all(&mut sinks, cx)?;
        let table = sinks.take_table(first_feature, cx)?;
        sinks.sparse.iter().for_each(|sparse| sparse.note_unknown_indices(cx));
        sinks.columns.truncate(first_feature);
        complete(&mut sinks, roles, |target| label(table, target), cx)
    }

    /// The sinks for labelled rows in the columns of a model, and the position of the first feature among them.
    pub(crate) fn sinks_like(&mut self, schema: &Schema, roles: &Roles, cx: &Context) -> Result<(Sinks, usize)> {
        // The target has no field of its own to remember what is missing.
        self.header.missing =
            self.header.missing.clone().with(schema.missing_codes(0).map_or(&[][..], |codes| codes.words()));
        let mut plan = Plan::new(&self.header);
        plan.add_roles(roles)?;
        let first_feature = plan.sinks.columns.len();
        plan.add_like(schema, cx)?;
        Ok((plan.sinks, first_feature))
    }

    /// The header and the rows as text, with a decimal point in numbers.
    pub fn into_records(mut self) -> Result<Vec<Vec<String>>> {
        let is_real = |&column: &usize| self.header.columns[column].usage != Usage::Padding;
        let mut plan = Plan::new(&self.header);
        (0..self.header.columns.len()).filter(is_real).for_each(|column| plan.add_kept(column));
        let mut sinks = plan.sinks;
        self.read_all(&mut sinks, &Context::default())?;
        let respell = |cell: String| {
            with_decimal_point(&cell).filter(|_| self.header.conventions.has_decimal_comma()).unwrap_or(cell)
        };
        let mut records = vec![Vec::new(); sinks.rows + usize::from(self.header.is_written)];
        for (column, sink) in sinks.columns {
            let (heading, Sink::Text(cells)) = (&self.header.columns[column], sink) else { continue };
            let name = if heading.is_unnamed { String::new() } else { heading.name.clone() };
            let cells = self.header.is_written.then_some(name).into_iter().chain(cells);
            records.iter_mut().zip(cells).for_each(|(record, cell)| record.push(respell(cell)));
        }
        Ok(records)
    }

    /// The rows of one step: enough to make the overhead vanish, and few enough to stay small and responsive.
    pub(crate) fn step(&self, sinks: &Sinks) -> usize {
        let width =
            if self.header.storage == Storage::Dense { sinks.columns.len() } else { sinks.columns.len().max(64) };
        ((1 << 20) / width.max(1)).clamp(16, 1 << 15)
    }

    pub(crate) fn report_progress(&self, is_done: bool, cx: &Context) {
        let (done, total) = self.reader.progress().unwrap_or((self.bytes.0.load(Ordering::Relaxed), self.bytes.1));
        if total > 0 {
            cx.progress("reading", if is_done { total } else { done.min(total - 1) }, total);
        }
    }

    fn read_all(&mut self, sinks: &mut Sinks, cx: &Context) -> Result<()> {
        let step = self.step(sinks);
        loop {
            let before = sinks.rows;
            self.reader.read(sinks, step)?;
            if sinks.rows == before {
                break;
            }
            cx.check()?;
            // Room for the table beside its columns, or for the columns to double.
            limits::check_memory(sinks.cells())?;
            if sinks.rows >= step {
                self.report_progress(false, cx);
            }
        }
        if sinks.rows >= step {
            self.report_progress(true, cx);
        }
        self.places.set(std::mem::take(&mut sinks.runs));
        if sinks.rows == 0 { Err(Error::input("the table has no rows")) } else { Ok(()) }
    }
}

/// The dataset with its weights, groups and costs, from the sinks that [`Plan::add_roles`] made.
pub(crate) fn complete(
    sinks: &mut Sinks,
    roles: &Roles,
    label: impl FnOnce(Column) -> Result<Dataset<'static>>,
    cx: &Context,
) -> Result<Dataset<'static>> {
    let times = match roles.time.as_ref().map(|_| sinks.columns.remove(1)) {
        Some((_, Sink::Column(mut builder))) => builder.finish(&Vec::new, cx)?,
        _ => None,
    };
    let mut columns = take_columns(&mut sinks.columns, |builder| builder.take(cx).map(Some))?;
    let costs = columns.split_off(columns.len() - roles.cost_columns.len());
    let group = roles.group.as_ref().and_then(|_| columns.pop());
    let counts = roles.count.as_ref().and_then(|_| columns.pop());
    let weights = roles.weight.as_ref().and_then(|_| columns.pop());
    let mut data = label(columns.remove(0))?;
    if let Some(weights) = weights {
        data = data.with_weights(weights)?;
    } else if !sinks.weights.is_empty() {
        cx.note("the rows are weighted as the file says");
        let mut weights = vec![1.0; sinks.rows];
        sinks.weights.iter().for_each(|&(row, weight)| weights[row] = weight);
        data = data.with_weights(Column::numbers("the braces after a row", weights))?;
    }
    if let Some(group) = group {
        data = data.with_groups(group)?;
    }
    if let Some(counts) = counts {
        data = data.with_counts(counts)?;
    }
    if let Some(times) = times {
        data = data.with_times(times)?;
    }
    if !roles.features.is_empty() {
        data = data.keep_columns();
    }
    if roles.no_detect {
        data = data.without_detection();
    }
    if !costs.is_empty() {
        data = data.with_costs(costs)?;
    }
    Ok(if roles.drop_unlabelled { data.drop_unlabelled() } else { data })
}
