//! What the level of an interval is a rate of.

use serde::{Deserialize, Serialize};

use crate::message::suggestion;
use crate::{Error, Message, Result};

/// The rows among which intervals cover the truth at their level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Coverage {
    /// All rows together, so a rare rank may be covered far less often.
    #[default]
    Overall,
    /// The rows of each true rank.
    Rank,
}

/// Reads `overall` or `rank`.
impl std::str::FromStr for Coverage {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "overall" => Ok(Self::Overall),
            "rank" => Ok(Self::Rank),
            _ => {
                let problem =
                    format!(" must be overall or rank, not {text:?}{}", suggestion(text, ["overall", "rank"]));
                Err(Error::input(Message::new("").setting("coverage").text(problem)))
            }
        }
    }
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Overall => "overall",
            Self::Rank => "rank",
        })
    }
}
