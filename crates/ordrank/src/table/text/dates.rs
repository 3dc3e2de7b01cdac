//! Dates and times in their usual spellings, as days since 1970-01-01.

use chrono::{DateTime, Month, NaiveDate, NaiveTime, Timelike, Weekday};
use serde::{Deserialize, Serialize};

use super::measure::Unread;
use super::{Conventions, Notation};

const SECONDS_A_DAY: f64 = 86_400.0;
/// Hours ahead of UTC. `CST` and `IST` are absent, as each names several zones.
const ZONES: &[(&str, i8)] = &[
    ("wet", 0),
    ("west", 1),
    ("bst", 1),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("msk", 3),
    ("hkt", 8),
    ("jst", 9),
    ("kst", 9),
    ("aest", 10),
    ("aedt", 11),
    ("nzst", 12),
    ("nzdt", 13),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// Whether a cell is a date or a time, in either order of day and month.
pub fn is_date(cell: &str) -> bool {
    readings(cell).is_some_and(|readings| readings != [None, None])
}

/// Days since 1970-01-01 as `2024-01-31`, or as `2024-01-31 09:30:00` if they are not whole.
pub fn spell_date(days: f64) -> String {
    match DateTime::from_timestamp_millis((days * SECONDS_A_DAY * 1e3).round() as i64) {
        Some(moment) if days.fract() == 0.0 => moment.date_naive().to_string(),
        Some(moment) => moment.naive_utc().to_string(),
        None => days.to_string(),
    }
}

/// The value of a cell with the day first, and with the month first.
fn readings(cell: &str) -> Option<[Option<f64>; 2]> {
    let cell = cell.trim();
    if !(4..=64).contains(&cell.len()) {
        return None;
    }
    if let Some(seconds) = elapsed_seconds(cell) {
        return Some([Some(seconds / SECONDS_A_DAY); 2]);
    }
    let (date, seconds) = match cell.find(':') {
        None => (cell, 0.0),
        Some(colon) => {
            let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (date.strip_suffix('T').unwrap_or(date), seconds_of(&cell[date.len()..])?)
        }
    };
    let days = if date.is_empty() { [Some(NaiveDate::default()); 2] } else { calendar_days(date)? };
    let since_epoch = |day: NaiveDate| (day - NaiveDate::default()).num_seconds() as f64;
    Some(days.map(|day| Some((since_epoch(day?) + seconds) / SECONDS_A_DAY)))
}

/// The seconds of `25:10` or `100:00:30`, whose hours may go beyond a day.
fn elapsed_seconds(time: &str) -> Option<f64> {
    let (hours, rest) = time.split_once(':')?;
    let is_bare = hours.len() <= 4 && time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let hours = hours.parse::<u16>().ok().filter(|_| is_bare)?;
    Some(f64::from(hours) * 3600.0 + seconds_of(&format!("0:{rest}"))?)
}

/// The days of `0 days 20:29:36`, `-1 days +23:00:00` or `1 day, 2:03:04`, as pandas and Python write them.
pub(super) fn days_of_duration(cell: &str) -> Option<f64> {
    let (days, rest) = cell.split_once(' ')?;
    let time = rest.strip_prefix("day")?.trim_start_matches(['s', ',', ' ', '+']);
    Some(f64::from(days.parse::<i32>().ok()?) + elapsed_seconds(time)? / SECONDS_A_DAY)
}

/// Whether a cell is a month and a year in the manner of `Aug-20`, a format of Excel's.
fn is_short_month(cell: &str) -> bool {
    matches!(cell.trim().as_bytes(), [b'A'..=b'z', _, _, b'-', b'0'..=b'9', b'0'..=b'9'])
}

/// The seconds after midnight, in UTC if there is an offset, of `9:30`, `09:30:15.25 PM` or `09:30+01:00`.
fn seconds_of(time: &str) -> Option<f64> {
    let (clock, rest) =
        time.split_at(time.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(time.len()));
    let parsed = ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|format| NaiveTime::parse_from_str(clock, format).ok());
    // `4:3` is a ratio.
    let clock = parsed.filter(|_| clock.split(':').skip(1).all(|part| part.len() >= 2))?;
    let rest = rest.trim().to_ascii_lowercase();
    let (hour, zone) = match (rest.strip_prefix("am"), rest.strip_prefix("pm")) {
        (Some(zone), _) if clock.hour() <= 12 => (clock.hour() % 12, zone),
        (_, Some(zone)) if clock.hour() <= 12 => (clock.hour() % 12 + 12, zone),
        _ => (clock.hour(), rest.as_str()),
    };
    let zone = zone.trim();
    let zone = ["z", "utc", "gmt"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let offset = if zone.is_empty() { 0.0 } else { offset_seconds(zone)? };
    let seconds = hour * 3600 + clock.minute() * 60 + clock.second();
    Some(f64::from(seconds) + f64::from(clock.nanosecond()) / 1e9 - offset)
}

fn offset_seconds(zone: &str) -> Option<f64> {
    if let Some(&(_, hours)) = ZONES.iter().find(|known| known.0 == zone) {
        return Some(f64::from(hours) * 3600.0);
    }
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let number = f64::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() <= 2 { number * 60.0 } else { (number / 100.0).floor() * 60.0 + number % 100.0 };
    (minutes <= 14.0 * 60.0).then_some(if zone.starts_with('-') { -60.0 } else { 60.0 } * minutes)
}

fn calendar_days(date: &str) -> Option<[Option<NaiveDate>; 2]> {
    // SAS and Stata write `08Jan2020`.
    if let [b'0'..=b'9', b'0'..=b'9', b'A'..=b'z', b'A'..=b'z', b'A'..=b'z', b'0'..=b'9', ..] = date.as_bytes() {
        return calendar_days(&format!("{} {} {}", &date[..2], &date[2..5], &date[5..]));
    }
    let (mut numbers, mut named_month) = (Vec::with_capacity(3), None);
    for word in date.split([' ', '\u{a0}', ',', '-', '/', '.', '年', '月', '日']).filter(|word| !word.is_empty()) {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
        let month = || if word.eq_ignore_ascii_case("sept") { Some(Month::September) } else { word.parse().ok() };
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            numbers.push((digits.parse::<u16>().ok()?, digits.len()));
        } else if let Some(month) = month().filter(|_| named_month.is_none()) {
            named_month = Some(month.number_from_month() as u16);
        } else if word != "at" && word.parse::<Weekday>().is_err() {
            return None;
        }
    }
    let day = |(year, digits): (u16, usize), month: u16, day: u16| {
        // Two digits are 1969 to 2068, as in POSIX.
        let year = if digits == 4 { year } else { year + if year < 69 { 2000 } else { 1900 } };
        NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())
            .filter(|_| (1000..3000).contains(&year) || year == 9999)
    };
    let thrice = |separator: char| date.matches(separator).count() == 2;
    let only = match (named_month, &numbers[..]) {
        (Some(month), &[year @ (_, 4)]) => day(year, month, 1),
        (Some(month), &[year @ (_, 4), (d, 1..=2)] | &[(d, 1..=2), year @ (_, 2 | 4)]) => day(year, month, d),
        (Some(month), &[year @ (_, 2)]) if is_short_month(date) => day(year, month, 1),
        (None, &[(month, 1..=2), year @ (1900..2100, 4)]) if date.contains(['/', '-']) => day(year, month, 1),
        (None, &[year @ (_, 4), (month, 2)]) if date.contains('-') => day(year, month, 1),
        (None, &[year @ (_, 4), (month, 1..=2), (d, 1..=2)]) => day(year, month, d),
        (None, &[(a, a_digits @ 1..=2), (b, b_digits @ 1..=2), year @ (_, digits @ (2 | 4))]) => {
            // `1.2.10` is a version, and `3-4-12` a code.
            let is_full = digits == 4 || a_digits + b_digits == 4;
            let is_date = thrice('/') || (is_full && (thrice('-') || thrice('.')));
            return is_date.then(|| [day(year, b, a), day(year, a, b)]);
        }
        _ => None,
    };
    Some([only; 2])
}

/// Reads the dates of one column, and holds them to one order of day and month.
#[derive(Clone, Debug)]
pub(super) struct Dates {
    order: Option<DateOrder>,
    trained: Option<DateOrder>,
    /// The first cell whose reading the user should be shown, with its value.
    pub(super) example: Option<(String, f64)>,
}

impl Dates {
    /// A reader for a column that has these distinct cells so far.
    pub(super) fn new<'a>(cells: impl Iterator<Item = &'a str>, conventions: &Conventions, trained: &Notation) -> Self {
        let vote = |[day, month]: [Option<f64>; 2]| i64::from(day.is_some()) - i64::from(month.is_some());
        let order = conventions.date_order.or_else(|| match cells.filter_map(readings).map(vote).sum::<i64>() {
            0 => None,
            1.. => Some(DateOrder::DayFirst),
            _ => Some(DateOrder::MonthFirst),
        });
        Self { order, trained: trained.date_order, example: None }
    }

    /// Takes the order of training, if the column has not shown its own.
    pub(super) fn settle(&mut self) {
        self.order = self.order.or(self.trained);
    }

    pub(super) fn notation(&self) -> Notation {
        Notation { date_order: self.order, ..Notation::default() }
    }

    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let [day_first, month_first] = readings(cell).ok_or(Unread::Word)?;
        if self.order.is_none() && day_first != month_first {
            // Those who write dates with points put the day first.
            let has_points = cell.split(':').next().is_some_and(|date| date.matches('.').count() == 2);
            self.order = Some(match (day_first, month_first) {
                (None, _) => DateOrder::MonthFirst,
                (_, Some(_)) if !has_points || self.trained.is_some() => return Err(Unread::Ambiguous),
                _ => DateOrder::DayFirst,
            });
        }
        let days =
            if self.order == Some(DateOrder::MonthFirst) { month_first } else { day_first }.ok_or(Unread::Word)?;
        if self.example.is_none() && (day_first != month_first || is_short_month(cell)) {
            self.example = Some((cell.trim().to_owned(), days));
        }
        Ok(days)
    }
}
