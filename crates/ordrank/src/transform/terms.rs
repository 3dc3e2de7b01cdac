//! The terms of a text: its words, its pairs of words, and the character n-grams of each word.

use std::ops::{Range, RangeInclusive};

use unicode_segmentation::UnicodeSegmentation;

const NGRAM_LENGTHS: RangeInclusive<usize> = 3..=5;

/// Each family is weighted by itself, or the many n-grams would drown the words.
#[derive(Clone, Copy)]
pub(super) enum Family {
    Words,
    Ngrams,
}

/// The words of a [folded](crate::spelling::fold) text, with its emoji and its marks of feeling. In a script without
/// spaces each character is a word, so that pairs stand for most of its real ones.
pub(super) fn words(folded: &str) -> Vec<&str> {
    let is_filler = |c: char| {
        c.is_whitespace() || (c.is_ascii_punctuation() && !matches!(c, '!' | '?')) || "。、‘’“”–—«»".contains(c)
    };
    folded.split_word_bounds().filter(|word| !word.chars().all(is_filler)).collect()
}

/// Shows each term with the words that it comes from. A text without words has one term, the empty one.
pub(super) fn each_term(words: &[&str], mut visit: impl FnMut(Family, &str, Range<usize>)) {
    if words.is_empty() {
        visit(Family::Words, "", 0..0);
    }
    let (mut joined, mut starts) = (String::new(), Vec::new());
    for (at, &word) in words.iter().enumerate() {
        visit(Family::Words, word, at..at + 1);
        if let Some(next) = words.get(at + 1) {
            joined.clear();
            joined.extend([word, " ", next]);
            visit(Family::Words, &joined, at..at + 2);
        }
        joined.clear();
        joined.extend([" ", word, " "]);
        starts.clear();
        starts.extend(joined.char_indices().map(|(start, _)| start).chain([joined.len()]));
        for length in NGRAM_LENGTHS {
            starts
                .windows(length + 1)
                .for_each(|span| visit(Family::Ngrams, &joined[span[0]..span[length]], at..at + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> [Vec<String>; 2] {
        let mut found = [Vec::new(), Vec::new()];
        each_term(&words(text), |family, term, _| found[family as usize].push(term.to_owned()));
        found
    }

    #[test]
    fn a_text_gives_words_pairs_and_ngrams_in_any_script() {
        assert_eq!(terms("no, año!")[0], ["no", "no año", "año", "año !", "!"]);
        assert_eq!(terms("año")[1], [" añ", "año", "ño ", " año", "año ", " año "]);
        assert_eq!(terms("很好。👍")[0], ["很", "很 好", "好", "好 👍", "👍"]);
        assert_eq!(terms(" ... "), [vec![""], vec![]]);
    }
}
