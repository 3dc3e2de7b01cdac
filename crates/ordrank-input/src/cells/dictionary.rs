//! The distinct spellings of a column, each stored once.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Codes count from 0 in the order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Dictionary {
    text: String,
    ends: Vec<usize>,
    /// Each code with its [`key`], so that a short spelling is found without a look at `text`.
    table: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
}

/// The most bytes that a key holds in itself.
const SHORT: usize = 7;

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
