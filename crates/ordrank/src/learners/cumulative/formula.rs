//! The parameters that name columns, read against a table. Names may hold any character, so a text is split only
//! where that gives the names of columns.

use crate::message::{listing, suggestion};
use crate::params::Params;
use crate::table::Schema;
use crate::{ColumnNames, Error, Kind, Message, Result};

/// The work grows with the square of the terms, and the table is for people to read.
pub(super) const MOST_TERMS: usize = 2000;
pub(super) const MOST_SPLINE_TERMS: usize = 30;
const SPLINE_TERMS: usize = 3;
const MOST_FACTORS: usize = 5;

#[derive(Default)]
pub(super) struct Formula {
    /// Columns, each with the value of its reference level.
    pub references: Vec<(usize, f64)>,
    /// Columns, each with its degrees of freedom.
    pub splines: Vec<(usize, usize)>,
    /// Rising columns. Each comes after the interactions within it.
    pub interactions: Vec<Vec<usize>>,
    /// Columns and interactions. An empty one stands for all.
    pub nonparallel: Vec<Vec<usize>>,
}

struct Reader<'a> {
    params: &'a Params,
    schema: &'a Schema,
    names: ColumnNames,
}

impl Formula {
    pub fn read(params: &Params, schema: &Schema) -> Result<Self> {
        if schema.width() > MOST_TERMS {
            return Err(too_many_terms(format!("there are {} columns", schema.width())));
        }
        let names = ColumnNames::new((0..schema.width()).map(|column| schema.name(column)));
        let reader = Reader { params, schema, names };
        let nonparallel = reader.items("nonparallel", |text| match text.trim() {
            "all" | "true" if !reader.names.has(text) => Ok(Some(Vec::new())),
            "false" if !reader.names.has(text) => Ok(None),
            _ => reader.columns(text).map(Some),
        })?;
        let nonparallel: Vec<Vec<usize>> = nonparallel.into_iter().flatten().collect();
        let crossed = reader.items("interactions", |text| match reader.columns(text)? {
            one if one.len() < 2 => Err(Error::input(format!("{text:?} is one column; join two or more, as in a:b"))),
            several => Ok(several),
        })?;
        let mut interactions = Vec::new();
        for columns in crossed.iter().chain(&nonparallel) {
            for chosen in (1..1_usize << columns.len()).filter(|chosen| chosen.count_ones() > 1) {
                let within =
                    Vec::from_iter((0..columns.len()).filter(|at| chosen >> at & 1 == 1).map(|at| columns[at]));
                if !interactions.contains(&within) {
                    interactions.push(within);
                }
            }
        }
        interactions.sort_by_key(Vec::len);
        Ok(Self {
            references: reader.items("reference", |text| reader.reference(text))?,
            splines: reader.items("splines", |text| reader.spline(text))?,
            interactions,
            nonparallel,
        })
    }

    /// Every column that it names.
    pub fn columns(&self) -> Vec<usize> {
        let joined = self.interactions.iter().chain(&self.nonparallel).flatten().copied();
        self.references.iter().map(|item| item.0).chain(self.splines.iter().map(|item| item.0)).chain(joined).collect()
    }
}

pub(super) fn too_many_terms(found: String) -> Error {
    let problem = format!("{found}, and the cumulative link model takes {MOST_TERMS} terms; select fewer, or use ");
    Error::input(Message::new(problem).setting_to("learner", ["logistic"]))
}

/// An error in the value of a parameter.
pub(super) fn in_parameter(name: &str, error: &Error) -> Error {
    Error::input(Message::new("").setting(name).text(": ").then(error.message().clone()))
}

impl Reader<'_> {
    /// Each value is one item, or several with commas between them.
    fn items<T>(&self, name: &str, read: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for text in self.params.list(name) {
            let several = || text.split(',').map(&read).collect::<Result<Vec<T>>>();
            let found = read(text).map(|item| vec![item]).or_else(|_| several());
            items.extend(found.map_err(|error| in_parameter(name, &error))?);
        }
        Ok(items)
    }

    /// The ways to read `text` as a column, one of the `marks` and a rest; the longest name first.
    fn splits<'t>(&self, text: &'t str, marks: [char; 2]) -> impl Iterator<Item = (usize, &'t str)> {
        text.rmatch_indices(marks)
            .filter_map(move |(at, _)| Some((self.names.find(&text[..at]).ok()?, &text[at + 1..])))
    }

    /// The column that `text` starts with, as far as the first mark, or an error that suggests one.
    fn leading(&self, text: &str, marks: [char; 2]) -> Result<usize> {
        self.names.find(if self.names.has(text) { text } else { text.split(marks).next().unwrap_or(text) })
    }

    fn columns(&self, text: &str) -> Result<Vec<usize>> {
        const MARKS: [char; 2] = [':', '*'];
        let (mut columns, mut rest) = (Vec::new(), text);
        while let Some((column, after)) = self.splits(rest, MARKS).next().filter(|_| !self.names.has(rest)) {
            columns.push(column);
            rest = after;
        }
        columns.push(self.leading(rest, MARKS)?);
        columns.sort_unstable();
        if columns.windows(2).any(|pair| pair[0] == pair[1]) {
            let problem = Message::new(format!("{text:?} has one column twice; for a curve, use "));
            return Err(Error::input(problem.setting("splines")));
        }
        if columns.len() > MOST_FACTORS {
            return Err(Error::input(format!("{text:?} joins more than {MOST_FACTORS} columns")));
        }
        Ok(columns)
    }

    fn reference(&self, text: &str) -> Result<(usize, f64)> {
        const MARKS: [char; 2] = [':', '='];
        let Some((column, level)) = self.splits(text, MARKS).next() else {
            let name = self.schema.name(self.leading(text, MARKS)?);
            return Err(Error::input(format!("name the level too, as in \"{name}:LEVEL\"")));
        };
        let name = self.schema.name(column);
        match (self.schema.kind(column), level.trim().to_lowercase().as_str()) {
            (Kind::Category { levels }, _) => {
                self.schema.code_of(column, level).map(|code| (column, code as f64)).ok_or_else(|| {
                    let (all, hint) = (listing(levels), suggestion(level, levels));
                    Error::input(format!("column {name:?} has no level {level:?} (its levels are {all}){hint}"))
                })
            }
            (Kind::Boolean, "true" | "yes" | "1") => Ok((column, 1.0)),
            (Kind::Boolean, "false" | "no" | "0") => Ok((column, 0.0)),
            (Kind::Boolean, _) => Err(Error::input(format!("column {name:?} is true or false, not {level:?}"))),
            _ => {
                let problem = format!("column {name:?} holds numbers, which have no levels; give it some with ");
                Err(Error::input(Message::new(problem).setting_to("categorical", [name])))
            }
        }
    }

    fn spline(&self, text: &str) -> Result<(usize, usize)> {
        const MARKS: [char; 2] = [':', '='];
        let (column, terms) = match self.splits(text, MARKS).next().filter(|_| !self.names.has(text)) {
            None => (self.leading(text, MARKS)?, SPLINE_TERMS),
            Some((column, terms)) => {
                let whole = terms.trim().parse().ok().filter(|terms| (2..=MOST_SPLINE_TERMS).contains(terms));
                let problem = format!("a spline has from 2 to {MOST_SPLINE_TERMS} degrees of freedom, not {terms:?}");
                (column, whole.ok_or_else(|| Error::input(problem))?)
            }
        };
        if !matches!(self.schema.kind(column), Kind::Number | Kind::Date) {
            return Err(Error::input(format!("column {:?} must hold numbers or dates", self.schema.name(column))));
        }
        Ok((column, terms))
    }
}
