//! The LIBSVM and SVMlight format: `label qid:3 index:value … # comment`.

use ordrank::text::is_missing;
use ordrank::{Decimal, Error, MAX_COLUMNS, Result};

use crate::dialect::Dialect;
use crate::header::{Header, Heading, Storage};
use crate::lines::Lines;
use crate::sink::{Opened, Reader, Sinks};
use crate::sparse::sort_entries;

/// The names under which the label and the query of a line can be asked for.
pub(crate) const LABEL: &str = "label";
const QUERY: &str = "qid";

fn words(line: &str) -> std::str::SplitAsciiWhitespace<'_> {
    line[..memchr::memchr(b'#', line.as_bytes()).unwrap_or(line.len())].split_ascii_whitespace()
}

fn sampled(sample: &str) -> impl Iterator<Item = std::str::SplitAsciiWhitespace<'_>> {
    sample.split(['\n', '\r']).map(words).filter(|words| words.clone().next().is_some())
}

/// Whether the first line that has more than a label has `index:value` pairs, with no header above it.
pub(crate) fn looks_like(sample: &str) -> bool {
    let is_pair = |word: &str| {
        let is_index =
            |index: &str| index == QUERY || (!index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit()));
        word.split_once(':').is_some_and(|(index, value)| is_index(index) && value.parse::<f64>().is_ok())
    };
    let is_bare_label = |words: &std::str::SplitAsciiWhitespace| words.clone().all(|word| word.parse::<f64>().is_ok());
    let telling = sampled(sample).find(|words| words.clone().count() > 1 || !is_bare_label(words));
    telling.is_some_and(|words| words.take(2).any(is_pair))
}

pub(crate) fn open(lines: Lines, sample: &str, dialect: &Dialect) -> Opened {
    let is_unlabelled = |mut words: std::str::SplitAsciiWhitespace| words.next().is_some_and(|word| word.contains(':'));
    let has_labels = sampled(sample).next().is_none() || !sampled(sample).all(is_unlabelled);
    let has_queries = sampled(sample).any(|words| words.take(2).any(|word| word.starts_with("qid:")));
    let names = [(LABEL, has_labels), (QUERY, has_queries)].into_iter().filter(|name| name.1);
    let columns = names.map(|(name, _)| Heading::new(name, None)).collect();
    let header = Header::new(
        columns,
        Storage::Indexed { first: dialect.first_index },
        dialect.conventions(Some(Decimal::Point)),
    );
    (header, Box::new(Libsvm { lines, has_labels, entries: Vec::new() }))
}

struct Libsvm {
    lines: Lines,
    has_labels: bool,
    entries: Vec<(u32, f64)>,
}

impl Reader for Libsvm {
    fn read(&mut self, sinks: &mut Sinks, rows: usize) -> Result<()> {
        let end = sinks.rows + rows;
        while sinks.rows < end {
            let Some(line) = self.lines.next()? else { break };
            let mut words = words(line.text).peekable();
            if words.peek().is_none() {
                continue;
            }
            let label = words.next_if(|word| !word.contains(':')).unwrap_or_default();
            let query = words.next_if(|word| word.starts_with("qid:")).map_or("", |word| &word[4..]);
            self.entries.clear();
            for word in words {
                self.entries.push(entry(word).ok_or_else(|| not_an_entry(word, line.number))?);
            }
            sort_entries(&mut self.entries, line.number)?;
            for (column, sink) in &mut sinks.columns {
                sink.text(if *column == 0 && self.has_labels { label } else { query });
            }
            sinks.sparse.iter_mut().for_each(|sparse| sparse.push(&mut self.entries));
            sinks.end_row(line.number);
        }
        Ok(())
    }
}

#[inline]
fn entry(word: &str) -> Option<(u32, f64)> {
    let colon = word.bytes().position(|byte| byte == b':')?;
    let index = word[..colon].parse().ok().filter(|&index| index as usize <= MAX_COLUMNS)?;
    let value = &word[colon + 1..];
    Some((
        index,
        fast_float2::parse(value).ok().or_else(|| (!value.is_empty() && is_missing(value)).then_some(f64::NAN))?,
    ))
}

fn not_an_entry(word: &str, line: u64) -> Error {
    let index = word.split_once(':').and_then(|(index, _)| index.parse::<f64>().ok());
    let word: String = word.chars().take(40).collect();
    Error::input(if index.is_some_and(|index| index > MAX_COLUMNS as f64) {
        format!(
            "line {line} has {word:?}, and the limit on a feature index is {MAX_COLUMNS}; renumber or hash the features"
        )
    } else {
        format!("line {line} has {word:?} where LIBSVM needs a whole index, a colon and a number; correct it")
    })
}
