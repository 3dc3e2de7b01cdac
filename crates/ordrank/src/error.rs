//! The one error type.

use std::fmt;

use crate::Message;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data, a cost or a setting cannot be used.
    Input,
    /// A model file is damaged, or comes from a later version.
    Model,
    /// A file could not be read or written.
    Io,
    /// The caller asked to stop.
    Cancelled,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self { kind, message: message.into() }
    }

    /// An error in what the user gave.
    pub fn input(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn damaged(reason: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Model,
            format!("the model is damaged ({reason}); restore it from a copy, or train it again"),
        )
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text for the user.
    pub fn message(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}

/// Refuses a loaded model in which `holds` is false.
pub(crate) fn intact(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}
