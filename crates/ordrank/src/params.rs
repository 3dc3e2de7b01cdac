//! The parameters of learners: declared once, and read by the command, Python and the docs.

use crate::message::{listing, suggestion};
use crate::spelling::spell_number;
use crate::{Error, Message, Result};

/// The declaration of one parameter of a learner.
#[derive(Debug)]
pub struct Parameter {
    /// Its name, the same in every front-end.
    pub name: &'static str,
    /// The values that it takes.
    pub domain: Domain,
    /// Its value when the user gives none, as a user would write it; empty for none.
    pub default: &'static str,
    /// Whether training chooses it from the data unless it is set. `default` then serves a plain fit.
    pub tuned: bool,
    /// The power of the weights' unit that it is measured in: 1 for a penalty, −1 for a price such as C, or 0. A value
    /// that the user sets is in their own unit, and a default is for a mean weight of one.
    pub weight_power: i32,
    /// What it does, in a sentence or two.
    pub doc: &'static str,
}

/// The values that a parameter takes. Ranges include both ends.
#[derive(Clone, Copy, Debug)]
pub enum Domain {
    /// A number in a range, which takes `inf` only if it ends there.
    Real(f64, f64),
    /// A number above zero, up to a limit.
    Positive(f64),
    /// A whole number in a range.
    Whole(u64, u64),
    /// True or false.
    Flag,
    /// One of some words.
    Choice(&'static [&'static str]),
    /// The name of a column that holds identifiers: front-ends read it as categories, and never leave it out.
    Identifiers,
    /// The name of a column whose equal values mark one subject, or none. Front-ends read it as they do identifiers.
    Groups,
    /// Any number of texts, each set by itself.
    List,
}

impl Parameter {
    pub(crate) const fn new(name: &'static str, domain: Domain, default: &'static str, doc: &'static str) -> Self {
        Self { name, domain, default, tuned: false, weight_power: 0, doc }
    }

    pub(crate) const fn tuned(self) -> Self {
        Self { tuned: true, ..self }
    }

    pub(crate) const fn in_weights(self, weight_power: i32) -> Self {
        Self { weight_power, ..self }
    }

    /// `text` in its one right spelling, if the parameter takes it.
    fn parse(&self, text: &str) -> Result<String> {
        let word = text.trim().to_lowercase();
        let number = word.parse::<f64>().ok();
        let value = match self.domain {
            Domain::Real(low, high) => number.filter(|n| (low..=high).contains(n)).map(spell_number),
            Domain::Positive(high) => number.filter(|&n| n > 0.0 && n <= high).map(spell_number),
            Domain::Whole(low, high) => number
                .filter(|n| n.fract() == 0.0 && (low as f64..=high as f64).contains(n))
                .map(|n| (n as u64).to_string()),
            Domain::Flag => match word.as_str() {
                "true" | "yes" | "on" | "1" => Some(true.to_string()),
                "false" | "no" | "off" | "0" => Some(false.to_string()),
                _ => None,
            },
            Domain::Choice(words) => words.contains(&word.as_str()).then_some(word),
            Domain::Identifiers | Domain::Groups | Domain::List => Some(text.to_owned()),
        };
        value.ok_or_else(|| {
            Error::input(Message::new("").setting(self.name).text(format!(" must be {}, not {text:?}", self.domain)))
        })
    }
}

impl std::fmt::Display for Domain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Real(low, f64::MAX) => write!(f, "a number, {} or more", spell_number(low)),
            Self::Real(low, high) => write!(f, "a number from {} to {}", spell_number(low), spell_number(high)),
            Self::Positive(f64::INFINITY) => write!(f, "a number above 0, or inf"),
            Self::Positive(f64::MAX) => write!(f, "a number above 0"),
            Self::Positive(high) => write!(f, "a number above 0, up to {}", spell_number(high)),
            Self::Whole(low, high) => write!(f, "a whole number from {low} to {high}"),
            Self::Flag => write!(f, "true or false"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
            Self::Identifiers | Self::Groups => write!(f, "a column name"),
            Self::List => write!(f, "a list"),
        }
    }
}

/// Checked values for the parameters of one learner. Reading one that it does not declare is a bug, and panics.
#[derive(Clone, Debug)]
pub(crate) struct Params {
    declared: &'static [Parameter],
    /// For each declared parameter: nothing if unset, one value, or the items of a list.
    values: Vec<Vec<String>>,
    /// What a weight of one is to the user.
    weight_unit: f64,
}

impl Params {
    pub(crate) fn defaults(declared: &'static [Parameter]) -> Self {
        Self { declared, values: vec![Vec::new(); declared.len()], weight_unit: 1.0 }
    }

    /// The user's values, for a learner whose weights have been divided by `weight_unit`.
    pub(crate) fn in_unit(&self, weight_unit: f64) -> Self {
        let mut params = Self { weight_unit, ..self.clone() };
        for (parameter, values) in self.declared.iter().zip(&mut params.values) {
            if let ([value], 1 | -1) = (&mut values[..], parameter.weight_power) {
                *value = spell_number(self.real(parameter.name) / weight_unit.powi(parameter.weight_power));
            }
        }
        params
    }

    /// The declaration of `name`, or an error for the user.
    pub(crate) fn declaration(&self, name: &str) -> Result<&'static Parameter> {
        self.declared.iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            let names = || self.declared.iter().map(|parameter| parameter.name);
            let hint = match suggestion(name, names()) {
                _ if self.declared.is_empty() => "; it has none".to_owned(),
                nearest if nearest.is_empty() => format!("; it has {}", listing(names())),
                nearest => nearest,
            };
            Error::input(format!("this learner has no parameter {name:?}{hint}"))
        })
    }

    /// Sets a parameter from what a user wrote, or adds an item to a list.
    pub(crate) fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let parameter = self.declaration(name)?;
        let (value, at) = (parameter.parse(text)?, self.position(name));
        if !matches!(parameter.domain, Domain::List) {
            self.values[at].clear();
        }
        self.values[at].push(value);
        Ok(())
    }

    /// A copy with one parameter set.
    pub(crate) fn with(&self, name: &str, value: impl ToString) -> Result<Self> {
        let mut params = self.clone();
        params.set(name, &value.to_string())?;
        Ok(params)
    }

    pub(crate) fn is_set(&self, name: &str) -> bool {
        !self.list(name).is_empty()
    }

    pub(crate) fn list(&self, name: &str) -> &[String] {
        &self.values[self.position(name)]
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.list(name).first().map_or(self.declared[self.position(name)].default, String::as_str)
    }

    /// NaN for a parameter that is unset and has no default.
    pub(crate) fn real(&self, name: &str) -> f64 {
        self.text(name).parse().unwrap_or(f64::NAN)
    }

    pub(crate) fn whole(&self, name: &str) -> usize {
        self.real(name) as usize
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    /// Every parameter with its value, in the user's unit. JSON has no infinity, so that is the text `inf`.
    pub(crate) fn to_json(&self) -> serde_json::Map<String, serde_json::Value> {
        let value = |&Parameter { name, domain, weight_power, .. }: &Parameter| match domain {
            Domain::List => self.list(name).into(),
            _ if self.text(name).is_empty() => serde_json::Value::Null,
            Domain::Real(..) | Domain::Positive(_) if self.real(name).is_finite() => {
                // Rounding gives back the very number that the user set.
                let own = self.real(name) * self.weight_unit.powi(weight_power);
                if own == self.real(name) { own } else { format!("{own:.12e}").parse().unwrap_or(own) }.into()
            }
            Domain::Whole(..) => self.whole(name).into(),
            Domain::Flag => self.flag(name).into(),
            _ => self.text(name).into(),
        };
        self.declared.iter().map(|parameter| (parameter.name.to_owned(), value(parameter))).collect()
    }

    fn position(&self, name: &str) -> usize {
        self.declared
            .iter()
            .position(|parameter| parameter.name == name)
            .expect("learners read only parameters that they declare")
    }
}
