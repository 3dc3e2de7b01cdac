//! From bytes in any encoding to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use ordrank::{Context, Error, Message, Result};

use crate::stream::Stream;

const CHUNK_BYTES: usize = 1 << 17;

/// Decodes a stream. The encoding stays open until the first byte that is not ASCII, however late that comes.
pub(crate) struct Decoding {
    pub(crate) stream: Stream,
    decoder: Option<Decoder>,
    bytes: Vec<u8>,
    cx: Context,
}

/// What follows the text that a call appended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Next {
    More,
    End,
    /// Bytes that are not valid in the encoding of this name.
    Malformed(&'static str),
}

impl Decoding {
    pub(crate) fn new(stream: Stream, label: Option<&str>, cx: &Context) -> Result<Self> {
        if stream.head.starts_with(b"\xff\xfe\0\0") || stream.head.starts_with(b"\0\0\xfe\xff") {
            return Err(Error::input("the text is UTF-32, which cannot be read; save it as UTF-8"));
        }
        let marked = Encoding::for_bom(&stream.head).map(|(encoding, _)| encoding);
        let encoding = match label {
            Some(label) => marked.or(Some(named(label)?)),
            None => marked.or_else(|| unmarked_utf16(&stream.head)).inspect(|encoding| announce(encoding, cx)),
        };
        Ok(Self { stream, decoder: encoding.map(Encoding::new_decoder), bytes: Vec::new(), cx: cx.clone() })
    }

    /// Appends the next piece of text.
    pub(crate) fn append(&mut self, text: &mut String) -> Result<Next> {
        self.cx.check()?;
        self.bytes.clear();
        let mut is_last = self.stream.append(&mut self.bytes, CHUNK_BYTES)? < CHUNK_BYTES;
        if self.decoder.is_none() && !self.bytes.is_ascii() {
            // The first odd byte may be the last of its chunk, and one byte tells nothing.
            is_last = is_last || self.stream.append(&mut self.bytes, CHUNK_BYTES)? < CHUNK_BYTES;
            let encoding = guess(&self.bytes);
            announce(encoding, &self.cx);
            self.decoder = Some(encoding.new_decoder_without_bom_handling());
        }
        if let Some(decoder) = &mut self.decoder {
            text.reserve(decoder.max_utf8_buffer_length_without_replacement(self.bytes.len()).unwrap_or_default());
            if decoder.decode_to_string_without_replacement(&self.bytes, text, is_last).0 != DecoderResult::InputEmpty {
                return Ok(Next::Malformed(decoder.encoding().name()));
            }
        } else {
            text.push_str(str::from_utf8(&self.bytes).unwrap_or_default());
        }
        Ok(if is_last { Next::End } else { Next::More })
    }
}

fn named(label: &str) -> Result<&'static Encoding> {
    let plain = label.to_ascii_lowercase().replace('_', "-");
    // Python's names for the encodings that the web knows by others.
    let alias = match plain.as_str() {
        "utf-8-sig" => "utf-8",
        "latin-1" => "latin1",
        "utf16" | "utf-16-le" => "utf-16le",
        "utf-16-be" => "utf-16be",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "mac-roman" => "macintosh",
        other => other,
    };
    [label, alias].into_iter().find_map(|name| Encoding::for_label_no_replacement(name.as_bytes())).ok_or_else(|| {
        let problem = format!(" {label:?} is not known; try utf-8, utf-16, windows-1252, shift_jis or gbk");
        Error::input(Message::new("").setting("encoding").text(problem))
    })
}

/// Digits and delimiters in UTF-16 have a zero byte each, always on the same side.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |side: usize| head.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|&(side, _)| zeros(side) * 6 > head.len() && zeros(side) > 8 * zeros(1 - side))
        .map(|(_, encoding)| encoding)
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let valid: usize =
        bytes.utf8_chunks().map(|chunk| chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count()).sum();
    let invalid = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    // UTF-8 with a few bad bytes is an error to report, not another encoding.
    if valid >= invalid {
        return UTF_8;
    }
    // A lone accent or sign here and there gives the detector nothing to go by.
    let mut odd: Vec<u8> = bytes.iter().copied().filter(|byte| !byte.is_ascii()).collect();
    odd.sort_unstable();
    odd.dedup();
    let is_western =
        |byte: &u8| b"\x80\x96\xa0\xa3\xb0\xb2\xb5\xc4\xc9\xd6\xdc\xdf\xe0\xe4\xe5\xe7\xe9\xf1\xf6\xfc".contains(byte);
    if odd.iter().all(is_western) && !bytes.windows(3).any(|run| run.iter().all(|byte| !byte.is_ascii())) {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0).saturating_sub(16);
    detector.feed(&bytes[first..bytes.len().min(first + (1 << 15))], false);
    detector.guess(None, Utf8Detection::Deny)
}

fn announce(encoding: &'static Encoding, cx: &Context) {
    if encoding != UTF_8 {
        let found = Message::new(format!("the text is read as {}; if letters look wrong, use ", encoding.name()));
        cx.note(found.setting("encoding"));
    }
}
