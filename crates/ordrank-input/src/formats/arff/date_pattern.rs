//! Dates in a pattern of Java's `SimpleDateFormat`, read as Weka reads them. `strptime` has other letters and rules.

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use ordrank::TimeStyle;

use crate::cells::{EPOCH, Zone};

const NUMBERS: &str = "yYdDHkKhmsSuFW";
const OTHERS: &str = "MLEaGzZX";

enum Piece {
    Literal(String),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

pub(super) struct DatePattern {
    pieces: Vec<Piece>,
    /// The start of the century in which two digits lie.
    century: DateTime,
}

impl DatePattern {
    /// `None` if the pattern has a letter that is not known, such as that for the week of the year.
    pub(super) fn new(pattern: &str, years_from: Option<u16>) -> Option<Self> {
        let mut pieces = Vec::new();
        for (part, text) in pattern.replace("''", "\0").split('\'').enumerate() {
            for run in Vec::from_iter(text.chars()).chunk_by(|a, b| a == b) {
                pieces.push(match run[0] {
                    letter if part % 2 == 1 || !letter.is_ascii_alphabetic() => {
                        Piece::Literal(String::from_iter(run).replace('\0', "'"))
                    }
                    letter if NUMBERS.contains(letter) || OTHERS.contains(letter) => Piece::Field(letter, run.len()),
                    _ => return None,
                });
            }
        }
        // Java puts two digits within 80 years before today and 20 after.
        let century = match years_from {
            Some(year) => Date::new(year as i16, 1, 1).ok()?.into(),
            None => TimeZone::UTC.to_datetime(Timestamp::now()).checked_sub(80.years()).ok()?,
        };
        Some(Self { pieces, century })
    }

    /// How long after 1970-01-01 a cell is. What the pattern leaves out is the earliest that it can be.
    pub(super) fn read(&self, mut cell: &str) -> Option<(SignedDuration, Option<TimeStyle>)> {
        let (mut year, mut month, mut day, mut day_of_year, mut is_year_short) = (1970, 1, 1, None, false);
        let ([mut hour, mut minute, mut second, mut milli], mut half_hour, mut is_pm) = ([0; 4], None, false);
        let (mut zone, mut has_date, mut has_time) = (Zone::Unstated, false, false);
        for (place, piece) in self.pieces.iter().enumerate() {
            let &Piece::Field(letter, count) = piece else {
                cell = if let Piece::Literal(text) = piece { cell.strip_prefix(text)? } else { cell };
                continue;
            };
            cell = cell.trim_start_matches(' ');
            let is_part = |c: char| match letter {
                _ if piece.is_number() => c.is_ascii_digit(),
                'z' | 'Z' | 'X' => c.is_ascii_alphanumeric() || "+-:".contains(c),
                _ => c.is_alphabetic(),
            };
            let length = cell.find(|c| !is_part(c)).unwrap_or(cell.len());
            let abuts = piece.is_number() && self.pieces.get(place + 1).is_some_and(Piece::is_number);
            let text;
            (text, cell) = cell.split_at(if abuts { length.min(count) } else { length });
            let number =
                |range: std::ops::RangeInclusive<i16>| text.parse::<i16>().ok().filter(|number| range.contains(number));
            match letter {
                'y' | 'Y' => (year, is_year_short) = (number(0..=9999)?, count <= 2 && text.len() == 2),
                'M' | 'L' if count > 2 => {
                    month = strtime::parse("%B", text).or_else(|_| strtime::parse("%b", text)).ok()?.month()?
                }
                'M' | 'L' => month = number(1..=12)? as i8,
                'd' => day = number(1..=31)? as i8,
                'D' => day_of_year = Some(number(1..=366)?),
                'H' => hour = number(0..=23)?,
                'k' => hour = number(1..=24)? % 24,
                'K' => half_hour = Some(number(0..=11)?),
                'h' => half_hour = Some(number(1..=12)? % 12),
                'm' => minute = number(0..=59)?,
                's' => second = number(0..=59)?,
                'S' => milli = number(0..=999)?,
                'a' => is_pm = ["am", "pm"].iter().position(|half| half.eq_ignore_ascii_case(text))? == 1,
                'z' | 'Z' | 'X' => {
                    zone = Zone::of(text).filter(|zone| matches!(zone, Zone::Known(_) | Zone::Shared(..)))?
                }
                'G' if text != "AD" => return None,
                _ => {}
            }
            has_date |= "yYMLdD".contains(letter);
            has_time |= "HkKhmsS".contains(letter);
        }
        let hour = half_hour.map_or(hour, |hour| hour + 12 * i16::from(is_pm));
        let in_year = |year: i16| {
            let date = day_of_year.map_or_else(
                || Date::new(year, month, day),
                |day| Date::new(year, 1, 1)?.with().day_of_year(day).build(),
            );
            Some(date.ok()?.at(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000))
        };
        let first = self.century.year();
        let years = if is_year_short { first + (year - first).rem_euclid(100) } else { year };
        let wall = in_year(years)
            .filter(|wall| !is_year_short || *wall >= self.century)
            .or_else(|| in_year(years + 100).filter(|_| is_year_short))?;
        let style = match zone {
            _ if !has_date => Some(TimeStyle::Lone),
            Zone::Unstated => has_time.then_some(TimeStyle::Local),
            _ => Some(TimeStyle::Zoned),
        };
        let since_epoch =
            wall.duration_since(EPOCH.into()) - SignedDuration::from_secs(zone.seconds_ahead(wall).into());
        cell.trim().is_empty().then_some((since_epoch, style))
    }
}

impl Piece {
    fn is_number(&self) -> bool {
        matches!(*self, Self::Field(letter, count) if NUMBERS.contains(letter) || ("ML".contains(letter) && count <= 2))
    }
}
