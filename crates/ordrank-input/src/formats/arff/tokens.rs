//! The words of an ARFF line: bare, or in single or double quotes with backslash escapes.

use std::borrow::Cow;

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Bare(&'a str),
    Quoted(Cow<'a, str>),
    Open,
    Close,
    Comma,
    /// A quote that the line does not close.
    Unclosed,
}

impl Token<'_> {
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Bare(text) => Some(text),
            Self::Quoted(text) => Some(text),
            _ => None,
        }
    }
}

/// The tokens of a line, up to any comment.
pub(super) struct Tokens<'a>(pub(super) &'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let text = self.0.trim_ascii_start();
        let (token, length) = match *text.as_bytes().first()? {
            b'%' => return None,
            b'{' => (Token::Open, 1),
            b'}' => (Token::Close, 1),
            b',' => (Token::Comma, 1),
            quote @ (b'\'' | b'"') => quoted(text, quote).unwrap_or((Token::Unclosed, text.len())),
            _ => {
                let ends_word = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b'{' | b'}' | b'%');
                let length = text.bytes().position(ends_word).unwrap_or(text.len());
                (Token::Bare(&text[..length]), length)
            }
        };
        self.0 = &text[length..];
        Some(token)
    }
}

fn quoted(text: &str, quote: u8) -> Option<(Token<'_>, usize)> {
    let stop = 1 + memchr::memchr2(quote, b'\\', &text.as_bytes()[1..])?;
    if text.as_bytes()[stop] == quote {
        return Some((Token::Quoted(text[1..stop].into()), stop + 1));
    }
    let (mut word, mut chars) = (String::new(), text.char_indices().skip(1));
    loop {
        word.push(match chars.next()? {
            (at, c) if c == char::from(quote) => return Some((Token::Quoted(word.into()), at + 1)),
            (_, '\\') => match chars.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            (_, c) => c,
        });
    }
}
