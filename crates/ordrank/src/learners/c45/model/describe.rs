//! The tree as text.

use std::ops::Range;

use super::{Test, Tree, divide};
use crate::model::{Frame, Section};
use crate::spelling::{spell_date, spell_number};
use crate::table::Kind;

pub(super) fn sections(tree: &Tree, frame: Frame<'_>) -> Vec<Section> {
    let (mut lines, mut deepest) = (Vec::new(), 0);
    let mut waiting = vec![(0, 0..frame.cuts(), 0_usize, "always".to_owned())];
    while let Some((at, cuts, depth, condition)) = waiting.pop() {
        let (node, line) = (&tree.nodes[at], "|   ".repeat(depth.saturating_sub(1)) + &condition);
        deepest = deepest.max(depth);
        let Some((test, first)) = &node.split else {
            let (answer, wrong) = if node.yes > node.no { ("yes", node.no) } else { ("no", node.yes) };
            let [weight, wrong] =
                [node.yes + node.no, wrong].map(|weight| spell_number((weight * 10.0).round() / 10.0));
            lines.push(format!("{line}: {answer} ({weight}, {wrong} wrong)"));
            continue;
        };
        lines.extend((depth > 0).then_some(line));
        for branch in (0..test.branches()).rev() {
            let cuts = if let Test::Cut(k) = test { divide(&cuts, *k)[branch].clone() } else { cuts.clone() };
            waiting.push((first + branch, cuts.clone(), depth + 1, condition_of(test, branch, cuts, frame)));
        }
    }
    let leaves = tree.nodes.iter().filter(|node| node.split.is_none()).count();
    vec![
        Section::facts("Size", [("leaves", leaves.into()), ("depth", deepest.into())]),
        Section::lines("Tree: is the row above the label asked about?", lines),
    ]
}

fn condition_of(test: &Test, branch: usize, cuts: Range<usize>, frame: Frame<'_>) -> String {
    let (schema, labels) = (frame.schema, frame.scale.labels());
    match *test {
        Test::Cut(_) if cuts.is_empty() => "asked about nothing".to_owned(),
        Test::Cut(_) if cuts.len() == 1 => format!("asked about {}", labels[cuts.start]),
        Test::Cut(_) => format!("asked about {} to {}", labels[cuts.start], labels[cuts.end - 1]),
        Test::Number { column, limit } => {
            let (name, sign) = (schema.name(column), ["<=", ">"][branch]);
            match schema.kind(column) {
                Kind::Boolean => format!("{name} = {}", branch == 1),
                Kind::Date => format!("{name} {sign} {}", spell_date(limit.floor())),
                _ => format!("{name} {sign} {}", rounded(limit)),
            }
        }
        Test::Category { column, ref levels } => {
            let level = schema.levels(column).and_then(|names| names.get(levels[branch] as usize));
            format!("{} = {}", schema.name(column), level.map_or("", String::as_str))
        }
    }
}

/// Without the last digits, which halving a sum makes up.
fn rounded(number: f64) -> String {
    spell_number(format!("{number:.11e}").parse().unwrap_or(number))
}
