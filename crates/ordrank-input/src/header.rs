//! The columns of a file, and finding one by name.

use jiff::tz::TimeZone;
use ordrank::text::fold;
use ordrank::{ColumnNames, Error, Kind, Message, MissingCodes, Result};

use crate::cells::Conventions;
use crate::record::Record;

/// What a file says of one column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) name: String,
    /// The type in formats that have types. Categories are declared ones, though the file need not list them.
    pub(crate) kind: Option<Kind>,
    /// The labels, lowest first, if the file declares an order.
    pub(crate) order: Option<Vec<String>>,
    /// The number that stands for each of those labels, if they are value labels.
    pub(crate) codes: Vec<f64>,
    /// The zone of times that are stored in UTC.
    pub(crate) zone: Option<TimeZone>,
    /// Whether the file has no name for it, and `name` is made up.
    pub(crate) is_unnamed: bool,
    pub(crate) usage: Usage,
}

/// Whether a column is a feature unless the user says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Usage {
    #[default]
    Feature,
    /// Left out, with a note that it is this.
    Aside(&'static str),
    /// Left out without a word.
    Padding,
}

impl Heading {
    pub(crate) fn new(name: &str, kind: Option<Kind>) -> Self {
        Self { name: name.trim().replace("\r\n", "\n"), kind, ..Self::default() }
    }

    pub(crate) fn unnamed(column: usize) -> Self {
        Self { name: format!("column{}", column + 1), is_unnamed: true, ..Self::default() }
    }
}

/// How a file stores its features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Storage {
    Dense,
    /// Named columns, of which a row lists those that are not zero.
    Sparse,
    /// LIBSVM: the features have indices and no headings. The user may have said which index is the first.
    Indexed {
        first: Option<u8>,
    },
}

pub(crate) struct Header {
    pub(crate) columns: Vec<Heading>,
    pub(crate) storage: Storage,
    pub(crate) conventions: Conventions,
    pub(crate) missing: MissingCodes,
    /// False if the file begins with data.
    pub(crate) is_written: bool,
    /// The first rows of a grid, any of which may be the true header.
    pub(crate) top: Vec<Record>,
    pub(crate) names: ColumnNames,
    /// The files of a folder, each with the number of rows before it.
    pub(crate) parts: Vec<(u64, String)>,
}

impl Header {
    pub(crate) fn new(columns: Vec<Heading>, storage: Storage, conventions: Conventions) -> Self {
        let names = ColumnNames::new(columns.iter().map(|heading| &heading.name));
        Self {
            columns,
            storage,
            conventions,
            missing: MissingCodes::default(),
            is_written: true,
            top: Vec::new(),
            names,
            parts: Vec::new(),
        }
    }

    /// The one column of this name.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        self.names.find(name).map_err(|error| self.explained(name, error))
    }

    /// Adds the likely cause to the error for a column that is not there.
    pub(crate) fn explained(&self, name: &str, error: Error) -> Error {
        if self.names.has(name) {
            return error;
        }
        // A word that recurs, or that a heading has, is an answer and no name.
        let mut rows = self.top.iter().filter(|row| row.cells().any(|cell| fold(cell) == fold(name)));
        let is_in_heading = || self.columns.iter().any(|heading| fold(&heading.name).contains(&fold(name)));
        if let (Some(row), None) = (rows.next(), rows.next())
            && (name.len() < 4 || !is_in_heading())
        {
            let hint = Message::new(" (another row has that name; if it is the header, use ");
            return Error::input(error.message().clone().then(hint.setting_to("skip_rows", [row.line - 1]).text(")")));
        }
        let hint = match &self.columns[..] {
            _ if !self.is_written => {
                Message::new(" (if the first line is a header, use ").setting_to("skip_rows", [0]).text(")")
            }
            [only] if self.top.iter().all(|row| row.has_quotes) && only.name.contains([',', ';', '\t']) => {
                Message::new(" (each whole line is in quotes; remove them)")
            }
            [only] if only.name.contains(|c: char| c != '_' && !c.is_alphanumeric()) => {
                Message::new(" (if that is several columns, use ").setting("delimiter").text(")")
            }
            _ => return error,
        };
        Error::input(error.message().clone().then(hint))
    }
}
