//! Times of day with their zones, and durations.

use chrono::{NaiveTime, Timelike};

pub(super) const SECONDS_A_DAY: f64 = 86_400.0;

/// Hours ahead of UTC, with the names for each.
const ZONES: &[(f64, &[&str])] = &[
    (-10.0, &["hst"]),
    (-9.0, &["akst"]),
    (-8.0, &["pst", "akdt"]),
    (-7.0, &["mst", "pdt"]),
    (-6.0, &["mdt"]),
    (-5.0, &["est", "cdt"]),
    (-4.0, &["edt"]),
    (-3.0, &["adt", "brt"]),
    (0.0, &["", "z", "utc", "gmt", "wet"]),
    (1.0, &["west", "bst", "cet", "mez", "wat"]),
    (2.0, &["cest", "mesz", "eet", "sast"]),
    (3.0, &["eest", "msk", "eat"]),
    (7.0, &["wib"]),
    (8.0, &["hkt", "sgt", "awst"]),
    (9.0, &["jst", "kst"]),
    (9.5, &["acst"]),
    (10.0, &["aest"]),
    (10.5, &["acdt"]),
    (11.0, &["aedt"]),
    (12.0, &["nzst"]),
    (13.0, &["nzdt"]),
];
/// Names that several zones share, as those of North America and India. Another meaning shifts a whole column alike.
const SHARED_ZONES: &[(f64, &[&str])] = &[(-6.0, &["cst"]), (-4.0, &["ast"]), (5.5, &["ist"])];

/// A time of day.
#[derive(Default)]
pub(super) struct Time {
    /// After midnight, in UTC if there is a zone.
    pub(super) seconds: f64,
    pub(super) is_zone_guessed: bool,
}

impl Time {
    /// Reads `9:30`, `09:30:15.25 PM`, `09:30+01:00` or `09:30 CET`.
    pub(super) fn of(text: &str) -> Option<Self> {
        let (clock, rest) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
        let clock = clock.replace(',', ".");
        let parsed = ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|format| NaiveTime::parse_from_str(&clock, format).ok());
        // `4:3` is a ratio.
        let clock = parsed.filter(|_| clock.split(':').skip(1).all(|part| part.len() >= 2))?;
        let rest = rest.trim().replace(['\u{a0}', '\u{202f}'], " ").replace(". m.", ".m.");
        let (word, after) = rest.split_at(rest.find([' ', '+', '-']).unwrap_or(rest.len()));
        let (hour, zone) = match word.replace('.', "").to_ascii_lowercase().as_str() {
            "am" if clock.hour() <= 12 => (clock.hour() % 12, after),
            "pm" if clock.hour() <= 12 => (clock.hour() % 12 + 12, after),
            "uhr" => (clock.hour(), after),
            _ => (clock.hour(), rest.as_str()),
        };
        let (offset, is_zone_guessed) = zone_hours(zone.trim())?;
        let seconds = f64::from(hour * 3600 + clock.minute() * 60 + clock.second());
        Some(Self {
            seconds: seconds + f64::from(clock.nanosecond()) / 1e9 - (offset * 3600.0).round(),
            is_zone_guessed,
        })
    }
}

/// The hours by which a zone is ahead of UTC, and whether that is a guess. One that is not known counts as UTC.
fn zone_hours(zone: &str) -> Option<(f64, bool)> {
    let listed = |zones: &[(f64, &[&str])]| {
        zones.iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(zone))).map(|known| known.0)
    };
    // Java, Go and JavaScript put a name after the offset.
    let (offset, name) = zone.split_at(zone.find([' ', '[']).unwrap_or(zone.len()));
    let offset = offset_hours(offset).filter(|_| name.is_empty() || is_zone_name(name.trim()));
    let guess = || listed(SHARED_ZONES).or_else(|| is_zone_name(zone).then_some(0.0));
    listed(ZONES).or(offset).map(|hours| (hours, false)).or_else(|| Some((guess()?, true)))
}

/// Whether a text looks like `UTC`, `PKT`, `Europe/Paris` or `(India Standard Time)`.
fn is_zone_name(text: &str) -> bool {
    const REGIONS: &[&str] =
        &["Africa", "America", "Asia", "Atlantic", "Australia", "Etc", "Europe", "Indian", "Pacific", "US"];
    let name = text.trim_matches(['(', ')', '[', ']']);
    let is_short = (2..=5).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase());
    (is_short && (name.ends_with('T') || name == "UTC"))
        || name.ends_with(" Time")
        || name.split_once('/').is_some_and(|(region, _)| REGIONS.contains(&region))
}

/// Reads `+01`, `-0330` or `UTC+01:00`.
fn offset_hours(offset: &str) -> Option<f64> {
    let (name, signed) = offset.split_at(offset.find(['+', '-'])?);
    let digits = signed[1..].replace(':', "");
    let number = digits.parse::<u16>().ok()?;
    let (hours, minutes) = if digits.len() <= 2 { (number, 0) } else { (number / 100, number % 100) };
    let size = f64::from(hours) + f64::from(minutes) / 60.0;
    let is_offset = size <= 14.0 && ["", "utc", "gmt"].iter().any(|known| known.eq_ignore_ascii_case(name));
    is_offset.then_some(if signed.starts_with('-') { -size } else { size })
}

/// The seconds of `25:10` or `100:00:30`, whose hours may go beyond a day, or of a stopwatch's `25:10.5`.
pub(super) fn elapsed_seconds(time: &str) -> Option<f64> {
    let (hours, rest) = time.split_once(':')?;
    let is_bare = hours.len() <= 4 && time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let hours = hours.parse::<u16>().ok().filter(|_| is_bare)?;
    if rest.contains('.') && !rest.contains(':') {
        return Some(f64::from(hours) * 60.0 + Time::of(&format!("0:00:{rest}"))?.seconds);
    }
    Some(f64::from(hours) * 3600.0 + Time::of(&format!("0:{rest}"))?.seconds)
}

/// The days of `0 days 20:29:36`, `-1 days +23:00:00` or `1 day, 2:03:04`, as pandas and Python write them.
pub(super) fn days_of_duration(cell: &str) -> Option<f64> {
    let (days, rest) = cell.split_once(' ')?;
    let time = rest.strip_prefix("day")?.trim_start_matches(['s', ',', ' ', '+']);
    Some(f64::from(days.parse::<i32>().ok()?) + elapsed_seconds(time)? / SECONDS_A_DAY)
}
