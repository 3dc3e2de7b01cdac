//! The distinct spellings of a column, each stored once.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::codes::Codes;
use super::digits::whole_number;

/// Codes count from 0 in the order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Dictionary {
    text: String,
    ends: Vec<usize>,
    /// Each code with its [`key`], so that a short spelling is found without a look at `text`.
    table: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
    /// The codes of whole numbers that lie close enough together, as answers and identifiers mostly do.
    by_number: Vec<u32>,
}

/// The most bytes that a key holds in itself.
const SHORT: usize = 7;
const UNLISTED: u32 = u32::MAX;

impl Dictionary {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, code: usize) -> &str {
        &self.text[if code == 0 { 0 } else { self.ends[code - 1] }..self.ends[code]]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|code| self.get(code))
    }

    #[inline]
    pub(super) fn code(&mut self, cell: &str) -> u32 {
        let key = self.key(cell);
        let is_same =
            |&(known, code): &(u64, u32)| known == key && (cell.len() <= SHORT || self.get(code as usize) == cell);
        match self.table.find(self.hasher.hash_one(key), is_same) {
            Some(&(_, code)) => code,
            None => self.add(cell, key),
        }
    }

    /// Adds to `codes` those of the next `cells` of `text`, until there are `most` spellings. Returns whether there are.
    pub(super) fn code_all(
        &mut self,
        text: &str,
        cells: &mut (impl Iterator<Item = Range<usize>> + Clone),
        codes: &mut Codes,
        most: usize,
    ) -> bool {
        // A copy stays in registers.
        let mut rest = cells.clone();
        while let Some(cell) = rest.next() {
            let number = whole_number(text.as_bytes(), cell.clone());
            match number.and_then(|number| self.by_number.get(number)) {
                Some(&code) if code != UNLISTED => codes.push(code),
                _ => {
                    codes.push(self.code_and_list(&text[cell], number));
                    if self.len() >= most {
                        *cells = rest;
                        return true;
                    }
                }
            }
        }
        false
    }

    #[inline(never)]
    fn code_and_list(&mut self, cell: &str, number: Option<usize>) -> u32 {
        let code = self.code(cell);
        if let Some(number) = number.filter(|&number| number < 16 * self.len()) {
            self.by_number.resize(self.by_number.len().max(number + 1), UNLISTED);
            self.by_number[number] = code;
        }
        code
    }

    /// A short spelling itself after a leading 1, or else its hash with the top bit set.
    #[inline]
    fn key(&self, cell: &str) -> u64 {
        if cell.len() <= SHORT {
            cell.bytes().fold(1, |key, byte| key << 8 | u64::from(byte))
        } else {
            self.hasher.hash_one(cell) | 1 << 63
        }
    }

    fn add(&mut self, cell: &str, key: u64) -> u32 {
        let code = self.len() as u32;
        self.text.push_str(cell);
        self.ends.push(self.text.len());
        self.table.insert_unique(self.hasher.hash_one(key), (key, code), |entry| self.hasher.hash_one(entry.0));
        code
    }
}
