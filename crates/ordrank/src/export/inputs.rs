//! The graph's inputs, and the matrix that learners see: NaN for a missing value, and a category as its position.

use std::collections::BTreeMap;

use crate::onnx::proto::{Attribute, Type};
use crate::onnx::{Graph, ML, Tensor};
use crate::spelling::{fold, parse_number, spell_number};
use crate::table::{Kind, Schema};
use crate::transform::Transform;
use crate::{Error, Message, Result};

/// The name of each input: the columns, and then the offsets of their local times.
pub(super) fn names(schema: &Schema, transform: &Transform) -> Result<Vec<String>> {
    if schema.fields().is_empty() {
        return Ok(vec!["X".to_owned()]);
    }
    let texts = Vec::from_iter(schema.columns_of(&Kind::Text).into_iter().map(|column| schema.name(column)));
    if !texts.is_empty() {
        let problem = Message::new("an ONNX graph cannot read free text; train without it, with ");
        return Err(Error::input(problem.setting_to("ignore", texts)));
    }
    let mut names: Vec<String> = schema.fields().iter().map(|field| field.name.clone()).collect();
    // To ONNX, an empty name means no input.
    if let Some(column) = names.iter().position(String::is_empty) {
        names[column] = unlike(&format!("x{column}"), &names);
    }
    for column in transform.local_times() {
        names.push(unlike(&format!("{}_utc_offset", names[column]), &names));
    }
    Ok(names)
}

/// The learner's columns.
pub(super) fn transformed<'g>(
    graph: &'g Graph,
    schema: &Schema,
    transform: &Transform,
    names: &[String],
) -> Tensor<'g> {
    let (columns, offsets) = names.split_at(schema.fields().len().max(1));
    let x = matrix(graph, schema, columns);
    let offset = |name: &String| graph.input(name, Type::Double, None, "the hours ahead of UTC").with_axis(1);
    transform.onnx(x, schema.width(), &offsets.iter().map(offset).collect::<Vec<_>>())
}

/// `name`, with as many underscores after it as set it apart from `taken`.
pub(super) fn unlike(name: &str, taken: &[String]) -> String {
    let mut name = name.to_owned();
    while taken.contains(&name) {
        name.push('_');
    }
    name
}

fn matrix<'g>(graph: &'g Graph, schema: &Schema, names: &[String]) -> Tensor<'g> {
    if schema.fields().is_empty() {
        return graph.input(&names[0], Type::Double, Some(schema.width()), "numbers; NaN if missing");
    }
    let column = |(column, name): (usize, &String)| {
        let number = |doc| graph.input(name, Type::Double, None, doc);
        let values = match schema.kind(column) {
            Kind::Number | Kind::Text => number("a number; NaN if missing"),
            Kind::Boolean => number("1 for true and 0 for false; NaN if missing"),
            Kind::Date => number("days since 1970-01-01; NaN if missing"),
            Kind::Category { levels } => {
                positions(graph.input(name, Type::Text, None, "a category; empty if missing"), levels)
            }
        };
        let codes = schema.missing_values(column).into_iter();
        codes.fold(values, |x, code| x.equals(code).choose(f64::NAN, x)).with_axis(1)
    };
    graph.join(&names.iter().enumerate().map(column).collect::<Vec<_>>())
}

/// The position of each text among `levels`, or NaN.
fn positions<'g>(texts: Tensor<'g>, levels: &[String]) -> Tensor<'g> {
    // ONNX cannot trim a text, and changes case only through a locale that many machines lack. So the usual
    // spellings are listed, and as in the engine, a level's own come before those of the number that it spells.
    let mut known = BTreeMap::from([(String::new(), -1)]);
    for spellings in [|level: &str| vec![level.to_owned()], cases, numerals] {
        for (level, position) in levels.iter().zip(0..) {
            for spelling in spellings(level) {
                known.entry(spelling).or_insert(position);
            }
        }
    }
    let attributes = vec![
        Attribute::integers("values_int64s", known.values().copied()),
        Attribute::texts("keys_strings", known.into_keys()),
        Attribute::integer("default_int64", -1),
    ];
    let found = texts.graph.node(&format!("{ML}.LabelEncoder"), &[texts], attributes).as_number();
    found.at_most(-1.0).choose(f64::NAN, found)
}

/// As it is, in lower case, in upper case, and with a capital first.
fn cases(level: &str) -> Vec<String> {
    let lower = fold(level);
    let (first, rest) = lower.split_at(lower.chars().next().map_or(0, char::len_utf8));
    let spellings = [level.to_owned(), lower.clone(), level.to_uppercase(), first.to_uppercase() + rest];
    spellings.into_iter().filter(|spelling| fold(spelling) == lower).collect()
}

/// `7` and `7.0` for a level such as `07`.
fn numerals(level: &str) -> Vec<String> {
    let number = parse_number(level).filter(|number| number.abs() < 1e15);
    number.map_or_else(Vec::new, |number| vec![spell_number(number), format!("{number:?}")])
}
