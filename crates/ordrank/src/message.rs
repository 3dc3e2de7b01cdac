//! Text for users, with the parts that each front-end spells in its own way kept apart.

use std::fmt;

/// A note or the text of an error. Make one from a string, and read it with `to_string`.
///
/// Rows and settings stay structured, so that a command can print a line number and a flag where
/// a Python program gets a row position and a keyword.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Row(usize),
    Setting(String, Vec<String>),
}

impl Message {
    /// Starts a message.
    pub fn new(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::Text(text.into())] }
    }

    /// Appends plain text.
    #[must_use]
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.parts.push(Part::Text(text.into()));
        self
    }

    /// Appends the place of a row, counted from 0 in the table that the user gave.
    #[must_use]
    pub fn row(mut self, row: usize) -> Self {
        self.parts.push(Part::Row(row));
        self
    }

    /// Appends the name of a setting or of a learner's parameter.
    #[must_use]
    pub fn setting(self, name: &str) -> Self {
        self.setting_to(name, [""; 0])
    }

    /// Appends a setting with the values that the user could give it.
    #[must_use]
    pub fn setting_to(mut self, name: &str, values: impl IntoIterator<Item: ToString>) -> Self {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        self.parts.push(Part::Setting(name.to_owned(), values));
        self
    }

    /// Appends another message.
    #[must_use]
    pub fn then(mut self, other: Message) -> Self {
        self.parts.extend(other.parts);
        self
    }

    /// The whole text, with rows and settings spelt by the caller.
    pub fn render(&self, row: impl Fn(usize) -> String, setting: impl Fn(&str, &[String]) -> String) -> String {
        let spell = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Row(index) => row(*index),
            Part::Setting(name, values) => setting(name, values),
        };
        self.parts.iter().map(spell).collect()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let setting = |name: &str, values: &[String]| match values {
            [] => format!("`{name}`"),
            _ => format!("`{name}` = {}", values.join(", ")),
        };
        f.write_str(&self.render(|row| format!("row {}", row + 1), setting))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// `; did you mean "x"?` when one of `known` is close to `given`, and nothing otherwise.
pub fn suggestion(given: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let given = given.trim().to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&given, &name.trim().to_lowercase());
    known
        .into_iter()
        .map(|name| (likeness(name.as_ref()), name))
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, name)| format!("; did you mean {:?}?", name.as_ref()))
}

/// Quotes the first few of `names`, and counts the rest.
pub fn listing(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// `1 row`, `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
