//! Where a format's reader puts its cells.

use jiff::{SignedDuration, Span};
use ordrank::text::{fold, spell_number};
use ordrank::{Column, Context, Kind, Result, Table, TimeStyle};

use crate::cells::{ColumnBuilder, EPOCH, SECONDS_A_DAY, check_marks, is_placeholder, spell_elapsed, spell_moment};
use crate::header::Header;
use crate::places::Runs;
use crate::sparse::SparseRows;

/// One format's way through a file.
pub(crate) trait Reader: Send {
    /// Adds up to `rows` rows to `sinks`, and none only at the end of the file.
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()>;

    /// The rows read and the rows in all, in a format that is not read from its start to its end.
    fn progress(&self) -> Option<(u64, u64)> {
        None
    }
}

/// A file whose header has been read.
pub(crate) type Opened = (Header, Box<dyn Reader>);

#[derive(Default)]
pub(crate) struct Sinks {
    /// Each with the file's column that feeds it. A column may feed several.
    pub(crate) columns: Vec<(usize, Sink)>,
    /// The features, if they stay sparse.
    pub(crate) sparse: Option<SparseRows>,
    /// The rows to which the file itself gives a weight.
    pub(crate) weights: Vec<(usize, f64)>,
    /// The file's column of labels, which feeds the first sink.
    pub(crate) target: Option<usize>,
    /// Columns of the file, each with the labels or categories that are known beforehand.
    pub(crate) levels: Vec<(usize, Vec<String>)>,
    /// Whether each row gets a line of output, so that to skip one would shift the rest.
    pub(crate) keeps_rows: bool,
    pub(crate) rows: usize,
    pub(crate) runs: Runs,
}

impl Sinks {
    #[inline]
    pub(crate) fn end_row(&mut self, line: u64) {
        self.runs.add(self.rows, line);
        self.rows += 1;
    }

    /// Whether a row has a label or a category that is known, as no total or description has.
    pub(crate) fn recognises<'a>(&self, cell: impl Fn(usize) -> &'a str) -> bool {
        let filled = |column: usize| Some(cell(column).trim()).filter(|cell| !is_placeholder(cell));
        let is_level = |(column, levels): &(usize, Vec<String>)| {
            filled(*column).map(fold).is_some_and(|cell| levels.iter().any(|level| fold(level) == cell))
        };
        let is_seen = |label| matches!(&self.columns[0].1, Sink::Column(labels) if labels.has_seen(label));
        self.target.and_then(filled).is_some_and(is_seen) || self.levels.iter().any(is_level)
    }

    /// The table of the features, which are the sinks from position `first` on unless they are sparse.
    pub(crate) fn take_table(&mut self, first: usize, cx: &Context) -> Result<Table<'static>> {
        match &mut self.sparse {
            Some(sparse) => sparse.take(),
            None => Table::new(take_columns(&mut self.columns[first..], |builder| builder.take(cx).map(Some))?),
        }
    }

    /// The numbers that the rows so far will take as a table.
    pub(crate) fn cells(&self) -> usize {
        self.rows * self.columns.len() + self.sparse.as_ref().map_or(0, SparseRows::stored)
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly all sinks are columns, and a box would slow every cell")]
pub(crate) enum Sink {
    Column(ColumnBuilder),
    /// The cells as they are written.
    Text(Vec<String>),
}

impl Sink {
    #[inline(always)]
    pub(crate) fn text(&mut self, cell: &str) {
        match self {
            Self::Column(builder) => builder.push(cell),
            Self::Text(cells) => cells.push(cell.to_owned()),
        }
    }

    /// Adds a number, which `spell` writes out only if text is wanted.
    #[inline]
    pub(crate) fn value(&mut self, value: f64, spell: impl FnOnce() -> String) {
        self.typed(&Kind::Number, value, None, spell);
    }

    pub(crate) fn number(&mut self, value: f64) {
        self.value(value, || spell_number(value));
    }

    /// Adds the date so long after 1970-01-01, or a lone time. Without a `style` it is not known to have a time of day.
    pub(crate) fn date(&mut self, since_epoch: SignedDuration, style: Option<TimeStyle>) {
        // By way of seconds, to get the very bits that the same moment has as text.
        let nanoseconds = since_epoch.as_nanos();
        let seconds = nanoseconds.div_euclid(1_000_000_000) as f64 + nanoseconds.rem_euclid(1_000_000_000) as f64 / 1e9;
        self.typed(&Kind::Date, seconds / SECONDS_A_DAY, style, || match style {
            Some(TimeStyle::Lone) => spell_elapsed(since_epoch),
            Some(TimeStyle::Zoned) => spell_moment(since_epoch) + "Z",
            Some(_) => spell_moment(since_epoch),
            None => spell_moment(since_epoch).trim_end_matches(" 00:00:00").to_owned(),
        });
    }

    /// Adds a date without a time of day.
    pub(crate) fn day(&mut self, days: i64) {
        self.date(SignedDuration::from_secs(days.saturating_mul(86_400)), None);
    }

    /// Adds the first day of the month so long after January 1970. Returns `None` beyond the calendar.
    pub(crate) fn month(&mut self, months: i64) -> Option<()> {
        let first = EPOCH.checked_add(Span::new().try_months(months).ok()?).ok()?;
        self.date(first.duration_since(EPOCH), None);
        Some(())
    }

    #[inline]
    fn typed(&mut self, kind: &Kind, value: f64, style: Option<TimeStyle>, spell: impl FnOnce() -> String) {
        match self {
            Self::Column(builder) => builder.push_value(kind, value, style, spell),
            Self::Text(cells) => cells.push(if value.is_nan() { String::new() } else { spell() }),
        }
    }

    pub(crate) fn builder(&self) -> Option<&ColumnBuilder> {
        if let Self::Column(builder) = self { Some(builder) } else { None }
    }
}

/// The columns that `take` makes of the builders among `sinks`.
pub(crate) fn take_columns(
    sinks: &mut [(usize, Sink)],
    take: impl FnMut(&mut ColumnBuilder) -> Result<Option<Column>>,
) -> Result<Vec<Column>> {
    let mut builders = Vec::from_iter(
        sinks.iter_mut().filter_map(|(_, sink)| if let Sink::Column(builder) = sink { Some(builder) } else { None }),
    );
    let columns = builders
        .iter_mut()
        .map(|builder| &mut **builder)
        .map(take)
        .filter_map(Result::transpose)
        .collect::<Result<_>>()?;
    check_marks(builders.iter().filter_map(|builder| builder.mark()))?;
    Ok(columns)
}
