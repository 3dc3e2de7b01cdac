//! Finds columns by name, in a file, a frame or a table alike.

use std::collections::{HashMap, HashSet};

use crate::message::{listing, suggestion};
use crate::spelling::fold;
use crate::{Error, Result};

/// The names of some columns. Case and outer spaces count only where they tell two columns apart.
#[derive(Clone, Debug)]
pub struct ColumnNames {
    names: Vec<String>,
    by_folded: HashMap<String, Vec<usize>>,
}

impl ColumnNames {
    /// The names in the order of their columns.
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Self {
        let (names, mut by_folded) = (Vec::from_iter(names.into_iter().map(Into::into)), HashMap::<_, Vec<_>>::new());
        names.iter().enumerate().for_each(|(column, name)| by_folded.entry(fold(name)).or_default().push(column));
        Self { names, by_folded }
    }

    /// Whether some column has this name.
    pub fn has(&self, name: &str) -> bool {
        self.by_folded.contains_key(&fold(name))
    }

    /// The columns of this name, at least one.
    pub fn find_all(&self, name: &str) -> Result<Vec<usize>> {
        let alike = self.by_folded.get(&fold(name)).ok_or_else(|| self.no_such_column(name))?;
        let exact: Vec<usize> = alike.iter().copied().filter(|&column| self.names[column] == name).collect();
        Ok(if exact.is_empty() { alike.clone() } else { exact })
    }

    /// The one column of this name.
    pub fn find(&self, name: &str) -> Result<usize> {
        let columns = self.find_all(name)?;
        let [first, second, ..] = columns[..] else { return Ok(columns[0]) };
        Err(Error::input(format!(
            "columns {} and {} are both named {name:?}; rename one of them",
            first + 1,
            second + 1
        )))
    }

    /// The column for each of a model's `wanted` names. An error calls the table `holder`.
    pub fn locate(&self, wanted: &[impl AsRef<str>], holder: &str) -> Result<Vec<usize>> {
        let known: HashSet<&str> = wanted.iter().map(AsRef::as_ref).collect();
        let mut is_taken = vec![false; self.names.len()];
        let locate = |name: &str| {
            let found = self.has(name).then(|| self.find(name)).transpose()?;
            // A model may tell `x` from `X`, and then one column cannot serve as both.
            let is_own = |&column: &usize| self.names[column] == name || !known.contains(&*self.names[column]);
            found.filter(is_own).filter(|&column| !std::mem::replace(&mut is_taken[column], true)).ok_or_else(|| {
                let hint = suggestion(name, self.names.iter().filter(|given| !known.contains(given.as_str())));
                Error::input(format!("the model needs the column {name:?}, which {holder} lacks{hint}"))
            })
        };
        wanted.iter().map(AsRef::as_ref).map(locate).collect()
    }

    fn no_such_column(&self, name: &str) -> Error {
        // A survey's headings are whole questions, of which the user gives a word.
        let folded = fold(name);
        let mut longer = self.names.iter().filter(|known| folded.len() >= 4 && fold(known).contains(&folded));
        let hint = match (suggestion(name, &self.names), longer.next(), longer.next()) {
            (nearest, ..) if !nearest.is_empty() => nearest,
            (_, Some(only), None) => format!("; did you mean {only:?}?"),
            _ => format!("; the columns are {}", listing(&self.names)),
        };
        Error::input(format!("there is no column {name:?}{hint}"))
    }
}
