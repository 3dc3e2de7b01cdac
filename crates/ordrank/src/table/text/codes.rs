//! The code of each row's spelling.

/// A byte for each row until a code needs more, so that a column of answers takes an eighth of a column of numbers.
#[derive(Debug, Default)]
pub(super) struct Codes {
    first: Vec<u8>,
    rest: Vec<u32>,
}

impl Codes {
    #[inline(always)]
    pub(super) fn push(&mut self, code: u32) {
        match u8::try_from(code) {
            Ok(byte) if self.rest.is_empty() => self.first.push(byte),
            _ => self.rest.push(code),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u32> {
        self.first.iter().map(|&byte| u32::from(byte)).chain(self.rest.iter().copied())
    }

    /// Takes the codes, if each is a byte.
    pub(super) fn take_bytes(&mut self) -> Option<Vec<u8>> {
        self.rest.is_empty().then(|| std::mem::take(&mut self.first))
    }

    pub(super) fn into_vec(mut self) -> Vec<u32> {
        self.rest.splice(..0, self.first.into_iter().map(u32::from));
        self.rest
    }
}

impl FromIterator<u32> for Codes {
    fn from_iter<I: IntoIterator<Item = u32>>(codes: I) -> Self {
        Self { first: Vec::new(), rest: codes.into_iter().collect() }
    }
}
