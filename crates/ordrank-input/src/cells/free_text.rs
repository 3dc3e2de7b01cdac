//! Tells free text from names, addresses and keys, and from the wordy answers to a question with a few choices.

use ordrank::text::{fold, is_missing};

use super::dictionary::Dictionary;
use super::verdict::{ENOUGH_ROWS, FEW_VALUES};

const SAMPLE: usize = 2000;
/// More distinct sentences than this are no choices, however often they repeat.
const MOST_CHOICES: usize = 255;
/// Capitals alone cannot tell a title from a name, and these headings can.
const OF_TEXT: &[&str] = &["text", "title", "headline", "summary", "review", "comment", "description", "feedback"];
const OF_IDENTIFIERS: &[&str] = &["name", "fullname", "address", "street"];

/// `counts` has the rows of each of the `cells` in the column `name`.
pub(super) fn is_free_text(name: &str, cells: &Dictionary, counts: &[usize]) -> bool {
    let present = || cells.iter().zip(counts).filter(|(cell, _)| !is_missing(cell));
    let (distinct, rows) = (present().count(), present().map(|(_, count)| count).sum::<usize>());
    let varies = distinct > MOST_CHOICES
        || (distinct >= ENOUGH_ROWS && distinct * 2 >= rows)
        || (distinct > FEW_VALUES && distinct * 10 >= rows);

    let (mut sampled, mut words, mut small, mut capital) = (0.0, 0.0_f64, 0.0, 0.0);
    for (cell, _) in present().step_by(distinct / SAMPLE + 1) {
        sampled += 1.0;
        for word in cell.split_whitespace() {
            let is_word = word.starts_with(|c: char| !c.is_numeric()) && word.contains(char::is_alphabetic);
            words += (word.chars().filter(is_unspaced).count() as f64 / 1.5).max(f64::from(is_word));
            small += f64::from(word.starts_with(char::is_lowercase) && !word.contains(['@', '/', '_']));
            capital += f64::from(word.starts_with(char::is_uppercase));
        }
    }
    let name = fold(name);
    let says = |headings: &[&str]| headings.iter().any(|heading| name.trim_end_matches('s').ends_with(heading));
    let least_words = match () {
        () if says(OF_TEXT) => 1.5,
        () if says(OF_IDENTIFIERS) || capital > 0.75 * words => 7.0,
        () if small >= 0.4 * words => 1.5,
        () => 3.5,
    };
    varies && words >= least_words * sampled
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
fn is_unspaced(c: &char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}')
}
