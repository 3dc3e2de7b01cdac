//! Lists on the command line: each is one CSV record.

use std::collections::HashSet;

use ordrank::Scale;
use ordrank_input::Source;

use crate::failure::{Failure, Result};

/// The items of one list.
#[derive(Clone, Debug)]
pub struct List {
    pub items: Vec<String>,
    typed: String,
}

impl std::str::FromStr for List {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).terminator(csv::Terminator::Any(0));
        // A quote that is left open swallows this last item.
        let closed = format!("{text},end");
        let record = reader.from_reader(closed.as_bytes()).into_records().next().and_then(Result::ok);
        let mut items: Vec<String> = record.iter().flatten().map(str::to_owned).collect();
        if items.pop().as_deref() != Some("end") {
            return Err("a double quote is never closed; a list is one CSV record, such as a,\"b, c\"".to_owned());
        }
        // Spaces after commas are only typing, unless they tell two items apart.
        let trimmed: Vec<String> = items.iter().map(|item| item.trim().to_owned()).collect();
        let distinct = |items: &[String]| items.iter().collect::<HashSet<_>>().len();
        Ok(Self { items: if distinct(&trimmed) == distinct(&items) { trimmed } else { items }, typed: text.to_owned() })
    }
}

/// The items of an option that may be repeated.
pub fn flatten(lists: &[List]) -> Vec<String> {
    lists.iter().flat_map(|list| &list.items).cloned().collect()
}

/// As [`flatten`], for the columns of `source`. Headings often hold commas, so a list may be one whole heading.
pub fn columns(lists: &[List], source: &Source) -> Vec<String> {
    let names =
        |list: &List| match source.has_column(&list.typed) && !list.items.iter().all(|item| source.has_column(item)) {
            true => vec![list.typed.clone()],
            false => list.items.clone(),
        };
    lists.iter().flat_map(names).collect()
}

/// The text that reads back as `items`.
pub fn join(items: &[String]) -> String {
    let quoted = |item: &String| match item.contains([',', '"']) {
        true => format!("\"{}\"", item.replace('"', "\"\"")),
        false => item.clone(),
    };
    items.iter().map(quoted).collect::<Vec<_>>().join(",")
}

/// The range that reads back as `labels`, if they are a run of whole numbers too long to spell out.
pub fn as_range(labels: &[String]) -> Option<String> {
    let first: i64 = labels.first()?.parse().ok()?;
    let is_run = labels.iter().zip(first..=i64::MAX).all(|(label, number)| *label == number.to_string());
    (is_run && labels.len() > 7).then(|| format!("{first}..{}", labels[labels.len() - 1]))
}

/// The scale of `--order`: its labels, or a range of whole numbers that may also fall.
pub fn scale(order: &List) -> Result<Scale> {
    let [range] = &order.items[..] else { return Ok(Scale::new(&order.items)?) };
    let Some((first, last)) = range.split_once("..") else { return Ok(Scale::new(&order.items)?) };
    match (first.trim().parse::<i64>(), last.trim().parse::<i64>()) {
        (Ok(first), Ok(last)) if first <= last => Ok(Scale::new(first..=last)?),
        (Ok(first), Ok(last)) => Ok(Scale::new((last..=first).rev())?),
        _ => Err(Failure::new(format!(
            "--order {range} needs a whole number at each end, as in 1..5; list any other labels, as in 0.5,1,1.5"
        ))),
    }
}

/// A column of `source` and its levels, from `COL=low,mid,high`. Either side may have an equals sign of its own.
pub fn ordered(text: &str, source: &Source) -> Result<(String, Vec<String>)> {
    let refuse = |why: &str| Failure::new(format!("--ordered {text}: {why}"));
    let splits = || text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let split = splits().find(|(name, _)| source.has_column(name)).or_else(|| splits().next());
    let (name, levels) = split.ok_or_else(|| refuse("write it as COL=low,mid,high"))?;
    let levels: List = levels.parse().map_err(|why: String| refuse(&why))?;
    Ok((name.to_owned(), if levels.items.len() == 1 { scale(&levels)?.labels().to_vec() } else { levels.items }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str) -> Vec<String> {
        text.parse::<List>().unwrap().items
    }

    #[test]
    fn a_list_is_one_csv_record() {
        assert_eq!(items(r#"No,"Yes, always","6"" nail""#), ["No", "Yes, always", "6\" nail"]);
        assert_eq!(items("low, mid, high"), ["low", "mid", "high"]);
        assert_eq!(items("a, a"), ["a", " a"]);
        assert!("a,\"b".parse::<List>().is_err());
    }

    #[test]
    fn joined_items_read_back() {
        let awkward = ["a,b", "\"c\"", "d\ne"].map(str::to_owned);
        assert_eq!(items(&join(&awkward)), awkward);
    }

    #[test]
    fn only_a_long_run_of_numbers_is_spelt_as_a_range() {
        assert_eq!(as_range(&items("1,2,3,4,5,6,7,8,9")).as_deref(), Some("1..9"));
        assert_eq!([as_range(&items("1,2,3")), as_range(&items("1,2,3,4,5,6,7,9"))], [None, None]);
    }

    #[test]
    fn ranges_rise_or_fall_and_are_bounded() {
        let labels = |text: &str| scale(&text.parse().unwrap()).map(|scale| scale.labels().join(" "));
        assert_eq!(labels("-1..1").unwrap(), "-1 0 1");
        assert_eq!(labels("3..1").unwrap(), "3 2 1");
        assert_eq!(labels("0..9,10..19").unwrap(), "0..9 10..19");
        assert!(labels("0.5..5").is_err() && labels("1..9000000000000").is_err());
    }
}
