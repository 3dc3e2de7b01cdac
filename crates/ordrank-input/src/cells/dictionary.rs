//! The distinct spellings of a column, each stored once.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Codes count from 0 in the order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Dictionary {
    text: String,
    ends: Vec<usize>,
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// One more than the code of each small whole number, as answers and identifiers mostly are. It spares the hashing.
    by_number: Vec<u32>,
}

impl Dictionary {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, code: usize) -> &str {
        spelling(&self.text, &self.ends, code as u32)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|code| self.get(code))
    }

    #[inline(always)]
    pub(super) fn code(&mut self, cell: &str) -> u32 {
        let number = match cell.as_bytes() {
            [digit @ b'0'..=b'9'] => Some(usize::from(digit - b'0')),
            [b'1'..=b'9', ..] => cell.parse().ok(),
            _ => None,
        };
        let listed = number.and_then(|number| self.by_number.get(number)?.checked_sub(1));
        listed.unwrap_or_else(|| self.find_or_add(cell, number))
    }

    fn find_or_add(&mut self, cell: &str, number: Option<usize>) -> u32 {
        let known = |code: &u32| spelling(&self.text, &self.ends, *code);
        let entry = self.table.entry(
            self.hasher.hash_one(cell),
            |code| known(code) == cell,
            |code| self.hasher.hash_one(known(code)),
        );
        let code = *entry.or_insert(self.ends.len() as u32).get();
        if code as usize == self.ends.len() {
            self.text.push_str(cell);
            self.ends.push(self.text.len());
        }
        if let Some(number) = number.filter(|&number| number < 16 * self.len()) {
            self.by_number.resize(self.by_number.len().max(number + 1), 0);
            self.by_number[number] = code + 1;
        }
        code
    }
}

fn spelling<'a>(text: &'a str, ends: &[usize], code: u32) -> &'a str {
    &text[code.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[code as usize]]
}
