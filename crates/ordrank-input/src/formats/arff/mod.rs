//! Weka's Attribute-Relation File Format, with dense or sparse rows.

mod attribute;
mod date_pattern;
mod tokens;

use attribute::Attribute;
use ordrank::text::{counted, fold, is_missing};
use ordrank::{Decimal, Error, Result};
use tokens::{Token, Tokens};

use crate::dialect::Dialect;
use crate::header::{Header, Storage};
use crate::limits;
use crate::lines::Lines;
use crate::sink::{Opened, Reader, Sink, Sinks};
use crate::sparse::sort_entries;

fn first_statement(sample: &str) -> Option<&str> {
    sample.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty() && !line.starts_with('%'))
}

pub(crate) fn looks_like(sample: &str) -> bool {
    let is_keyword = |word: &str| ["@relation", "@attribute"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword));
    match first_statement(sample) {
        Some(line) => line.split_whitespace().next().is_some_and(is_keyword),
        // The comments alone can be longer than the sample.
        None => sample.contains('%'),
    }
}

pub(crate) fn open(mut lines: Lines, dialect: &Dialect) -> Result<Opened> {
    let (mut columns, mut attributes) = (Vec::new(), Vec::new());
    loop {
        let line = lines
            .next()?
            .ok_or_else(|| Error::input("the ARFF header does not end with @data; the file may be cut short"))?;
        let mut tokens = Tokens(line.text);
        let Some(keyword) = tokens.next() else { continue };
        match keyword.text().unwrap_or_default().to_ascii_lowercase().as_str() {
            "@data" => break,
            "@relation" | "@inputs" | "@input" | "@outputs" | "@output" => {}
            "@attribute" if columns.len() == limits::COLUMNS => return Err(limits::too_many_columns()),
            "@attribute" => {
                let (heading, attribute) =
                    attribute::declare(tokens, dialect.years_from).map_err(|problem| at(line.number, problem))?;
                columns.push(heading);
                attributes.push(attribute);
            }
            _ => return Err(at(line.number, "an ARFF header has only @relation, @attribute and @data lines")),
        }
    }
    let is_sparse = first_statement(&lines.sample()?).is_some_and(|row| row.starts_with('{'));
    let storage = if is_sparse { Storage::Sparse } else { Storage::Dense };
    let names = columns.iter().map(|heading| heading.name.clone()).collect();
    let header = Header::new(columns, storage, dialect.conventions(Some(Decimal::Point)));
    Ok((header, Box::new(Arff { lines, attributes, names })))
}

fn at(line: u64, problem: &str) -> Error {
    Error::input(format!("line {line}: {problem}"))
}

struct Arff {
    lines: Lines,
    attributes: Vec<Attribute>,
    names: Vec<String>,
}

/// The values of a row by their attribute, and its weight if it has one.
type Instance<'a> = (Vec<(u32, Token<'a>)>, Option<f64>);

fn instance(line: &str, width: usize) -> Result<Instance<'_>, String> {
    let mut tokens = Tokens(line).filter(|token| *token != Token::Comma).peekable();
    let (is_sparse, mut values) = (tokens.next_if_eq(&Token::Open).is_some(), Vec::new());
    while let Some(token) = tokens.next_if(|token| token.text().is_some() && values.len() <= width) {
        if is_sparse {
            let index =
                token.text().and_then(|index| index.parse::<u32>().ok()).filter(|&index| (index as usize) < width);
            let entry = index.zip(tokens.next_if(|token| token.text().is_some()));
            values
                .push(entry.ok_or_else(|| format!("a sparse row needs pairs of an index below {width} and a value"))?);
        } else {
            values.push((values.len() as u32, token));
        }
    }
    if tokens.peek() == Some(&Token::Unclosed) || (is_sparse && tokens.next() != Some(Token::Close)) {
        return Err("a quote or a brace is not closed".to_owned());
    }
    if !is_sparse && values.len() != width {
        let found = if values.len() > width { "more values".to_owned() } else { counted(values.len(), "value") };
        return Err(format!(
            "the row has {found} for {}; write ? for a missing one, and quote spaces",
            counted(width, "attribute")
        ));
    }
    match &tokens.take(4).collect::<Vec<_>>()[..] {
        [] => Ok((values, None)),
        [Token::Open, Token::Bare(weight), Token::Close] if weight.parse::<f64>().is_ok() => {
            Ok((values, weight.parse().ok()))
        }
        _ => Err("only a weight such as {2} may follow a row".to_owned()),
    }
}

/// Passes on a value, or what a sparse row means by leaving it out. `None` if the attribute does not allow it.
fn push(sink: &mut Sink, attribute: &Attribute, value: Option<&Token<'_>>) -> Option<()> {
    match (attribute, value.and_then(Token::text)) {
        _ if value == Some(&Token::Bare("?")) => sink.text(""),
        (Attribute::Numeric, None) => sink.number(0.0),
        (Attribute::Numeric, Some(cell)) => sink.value(number(cell)?, || cell.to_owned()),
        (Attribute::Nominal { first, .. }, None) => sink.text(first),
        (Attribute::Nominal { declared, .. }, Some(cell)) => {
            sink.text(declared.get(cell).or_else(|| declared.get(&fold(cell)))?)
        }
        (Attribute::Date(_), None) => sink.day(0),
        (Attribute::Date(Some(pattern)), Some(cell)) => {
            pattern.read(cell).map(|(since, style)| sink.date(since, style))?
        }
        (Attribute::Text | Attribute::Date(None), cell) => sink.text(cell.unwrap_or_default()),
    }
    Some(())
}

fn number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().or_else(|| is_missing(cell).then_some(f64::NAN))
}

impl Reader for Arff {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        let (end, width, mut entries) = (sinks.rows + rows, self.attributes.len(), Vec::new());
        while sinks.rows < end {
            let Some(line) = self.lines.next()? else { break };
            if Tokens(line.text).next().is_none() {
                continue;
            }
            let (mut values, weight) = instance(line.text, width).map_err(|problem| at(line.number, &problem))?;
            sort_entries(&mut values, line.number)?;
            let is_large = |(_, value): &(u32, Token)| value.text().is_some_and(|cell| cell.len() > limits::CELL_BYTES);
            if line.text.len() > limits::CELL_BYTES && values.iter().any(is_large) {
                return Err(limits::too_large_a_cell(line.number));
            }
            let undeclared = |column: usize, value: Option<&Token<'_>>| {
                let cell: String = value.and_then(Token::text).unwrap_or_default().chars().take(60).collect();
                let problem =
                    format!("{cell:?} does not fit the declaration of {:?}; correct one of them", self.names[column]);
                at(line.number, &problem)
            };
            for (column, sink) in &mut sinks.columns {
                let place = if values.len() == width {
                    Ok(*column)
                } else {
                    values.binary_search_by_key(&(*column as u32), |value| value.0)
                };
                let value = place.ok().map(|place| &values[place].1);
                push(sink, &self.attributes[*column], value).ok_or_else(|| undeclared(*column, value))?;
            }
            if let Some(sparse) = &mut sinks.sparse {
                entries.clear();
                for (index, value) in values.iter().filter(|(index, _)| sparse.wants(*index)) {
                    entries.push((
                        *index,
                        value.text().and_then(number).ok_or_else(|| undeclared(*index as usize, Some(value)))?,
                    ));
                }
                sparse.push(&mut entries);
            }
            sinks.weights.extend(weight.map(|weight| (sinks.rows, weight)));
            sinks.end_row(line.number);
        }
        Ok(())
    }
}
