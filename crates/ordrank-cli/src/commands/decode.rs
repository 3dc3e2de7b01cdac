//! `ordrank decode`

use std::io::{BufRead, Read};
use std::path::PathBuf;

use ordrank::text::counted;
use ordrank::{Rule, is_consistent};
use ordrank_input::name_of;

use crate::failure::{Failure, Result};
use crate::input;
use crate::options::lists::{self, List};
use crate::output::paths::check_paths;
use crate::output::records::Destination;
use crate::session::Session;

/// No answer is longer than this, in bytes.
const LONGEST_LINE: usize = 1000;

#[derive(clap::Args)]
pub struct Decode {
    /// One answer, margin or probability for each line that `reduce` wrote; - is standard input
    answers: PathBuf,
    /// The scale, lowest first: low,mid,high or 1..5
    #[arg(long, allow_hyphen_values = true)]
    order: List,
    /// Count the yeses, or stop at the first no
    #[arg(long, value_enum, default_value_t = RuleName::Count)]
    rule: RuleName,
    /// A number above this is a yes [default: 0.5 if all lie from 0 to 1, and otherwise 0]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    yes_above: Option<f64>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RuleName {
    Count,
    FirstNo,
}

impl Decode {
    pub fn run(&self, session: &Session) -> Result {
        check_paths([&*self.answers], &[self.destination.path()])?;
        let scale = lists::scale(&self.order)?;
        let (mut margins, cuts) = (self.read(session)?, scale.ranks() - 1);
        if margins.is_empty() || margins.len() % cuts != 0 {
            let (name, found) = (name_of(&self.answers), counted(margins.len(), "answer"));
            return Err(Failure::new(format!(
                "{name} has {found}, but {} labels need {cuts} for each row; check --order against the training file",
                scale.ranks()
            )));
        }
        let threshold = self.threshold(&margins, session)?;
        margins.iter_mut().for_each(|margin| *margin -= threshold);

        let rule = match self.rule {
            RuleName::Count => Rule::Count,
            RuleName::FirstNo => Rule::FirstNo,
        };
        let (mut records, mut inconsistent) = (self.destination.open(session)?, 0);
        records.text("prediction");
        records.end_line()?;
        for row in margins.chunks(cuts) {
            inconsistent += usize::from(!is_consistent(row));
            records.text(&scale.labels()[rule.decode(row)]);
            records.end_line()?;
        }
        records.finish(session)?;
        if inconsistent > 0 {
            let rows = counted(inconsistent, "row");
            session.note(&format!("a yes follows a no in {rows}; only there does --rule matter"));
        }
        Ok(())
    }

    fn threshold(&self, numbers: &[f64], session: &Session) -> Result<f64> {
        let numbers = || numbers.iter().filter(|number| number.is_finite());
        match self.yes_above {
            Some(threshold) if threshold.is_finite() => Ok(threshold),
            Some(other) => Err(Failure::new(format!("--yes-above must be a finite number, not {other}"))),
            None if numbers().all(|number| (0.0..=1.0).contains(number)) => {
                if numbers().any(|number| number.fract() != 0.0) {
                    session.note("every number lies from 0 to 1, so they are read as probabilities; for margins, add --yes-above 0");
                }
                Ok(0.5)
            }
            None if numbers().all(|&number| number == 1.0 || number == 2.0) => Err(Failure::new(
                "every answer is 1 or 2, which would all be a yes; if 2 is the yes, add --yes-above 1.5".to_owned(),
            )),
            None => Ok(0.0),
        }
    }

    fn read(&self, session: &Session) -> Result<Vec<f64>> {
        let (mut reader, name) = (input::text(&self.answers)?, name_of(&self.answers));
        let (mut numbers, mut bytes, mut first_blank) = (Vec::new(), Vec::new(), None);
        for line in 1_u64.. {
            bytes.clear();
            let read = reader.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut bytes);
            if read.map_err(|error| input::unreadable(&self.answers, &error))? == 0 {
                break;
            }
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}').trim().trim_matches('"');
            let refuse = |line: u64, found: &str| {
                let wanted = "each line needs one number, yes or no, or true or false";
                Err(Failure::new(format!("{name}: line {line} {found}; {wanted}")))
            };
            match (answer(text), first_blank) {
                _ if bytes.len() == LONGEST_LINE => return refuse(line, "is too long"),
                _ if text.is_empty() => first_blank = first_blank.or(Some(line)),
                (_, Some(blank)) => return refuse(blank, "is empty"),
                (Some(number), _) if !number.is_nan() => numbers.push(number),
                (None, _) if line == 1 && is_heading(text) => session.note(&format!("skipped the heading {text:?}")),
                _ => return refuse(line, &format!("has {:?}", text.chars().take(60).collect::<String>())),
            }
        }
        Ok(numbers)
    }
}

/// A word is a yes or a no whatever the threshold.
fn answer(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| match text.to_lowercase().as_str() {
        "y" | "yes" | "t" | "true" => Some(f64::INFINITY),
        "n" | "no" | "f" | "false" => Some(f64::NEG_INFINITY),
        _ => None,
    })
}

fn is_heading(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && !ordrank::text::is_missing(text)
}
