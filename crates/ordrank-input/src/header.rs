//! The columns of a file, and finding one by name.

use std::collections::HashMap;

use ordrank::internal::text::{Conventions, DeclaredGaps};
use ordrank::internal::{Kind, fold, no_such_column};
use ordrank::{Error, Message, Result};

use crate::grid::Record;

/// What a file says of one column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) name: String,
    /// The type in formats that have types. Levels are listed only if the file declares them.
    pub(crate) kind: Option<Kind>,
    /// Whether the levels are declared in an order.
    pub(crate) is_ordered: bool,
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
    pub(crate) missing: DeclaredGaps,
    /// False if the file begins with data.
    pub(crate) is_written: bool,
    /// The first rows of a grid, any of which may be the true header.
    pub(crate) top: Vec<Record>,
    /// The columns of each folded name.
    index: HashMap<String, Vec<usize>>,
}

impl Header {
    pub(crate) fn new(columns: Vec<Heading>, storage: Storage, conventions: Conventions) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        columns
            .iter()
            .enumerate()
            .for_each(|(column, heading)| index.entry(fold(&heading.name)).or_default().push(column));
        Self {
            columns,
            storage,
            conventions,
            missing: DeclaredGaps::default(),
            is_written: true,
            top: Vec::new(),
            index,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|heading| heading.name.as_str())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.index.contains_key(&fold(name))
    }

    /// The columns of this name, at least one. Case matters only where the file tells two columns apart by it.
    pub(crate) fn find_all(&self, name: &str) -> Result<Vec<usize>> {
        let alike = self.index.get(&fold(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> = alike.iter().copied().filter(|&column| self.columns[column].name == name).collect();
        if alike.is_empty() {
            return Err(self.explained(name, no_such_column(name, self.names())));
        }
        Ok(if exact.is_empty() { alike.to_vec() } else { exact })
    }

    /// The one column of this name.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let columns = self.find_all(name)?;
        match columns[..] {
            [first, second, ..] => Err(Error::input(format!(
                "columns {} and {} are both named {name:?}; rename one of them",
                first + 1,
                second + 1
            ))),
            _ => Ok(columns[0]),
        }
    }

    /// Adds the likely cause to the error for a column that is not there.
    pub(crate) fn explained(&self, name: &str, error: Error) -> Error {
        // A word that recurs, or that a heading has, is an answer and no name.
        let mut rows = self.top.iter().filter(|row| row.cells().any(|cell| fold(cell) == fold(name)));
        let is_in_heading = || self.names().any(|heading| fold(heading).contains(&fold(name)));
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
