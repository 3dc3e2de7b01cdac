//! Times of day with their zones, and durations.

use jiff::civil::{self, Date};

use super::zones::Zone;

pub(crate) const SECONDS_A_DAY: f64 = 86_400.0;
pub(super) const EPOCH: Date = civil::date(1970, 1, 1);

/// A time of day.
#[derive(Default)]
pub(super) struct Time {
    clock: civil::Time,
    pub(super) zone: Zone,
}

impl Time {
    /// Reads `9:30`, `09:30:15.25 PM`, `09:30+01:00` or `09:30 CET`.
    pub(super) fn of(text: &str) -> Option<Self> {
        let (clock, rest) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
        let format = if clock.matches(':').count() == 1 { "%H:%M" } else { "%H:%M:%S%.f" };
        // `4:3` is a ratio.
        let is_padded = clock.split(':').skip(1).all(|part| part.len() >= 2);
        let clock = civil::Time::strptime(format, clock.replace(',', ".")).ok().filter(|_| is_padded)?;
        let rest = rest.trim().replace(['\u{a0}', '\u{202f}'], " ").replace(". m.", ".m.");
        let (word, after) = rest.split_at(rest.find([' ', '+', '-']).unwrap_or(rest.len()));
        let (hour, zone) = match word.replace('.', "").to_ascii_lowercase().as_str() {
            "am" if clock.hour() <= 12 => (clock.hour() % 12, after),
            "pm" if clock.hour() <= 12 => (clock.hour() % 12 + 12, after),
            "uhr" => (clock.hour(), after),
            _ => (clock.hour(), rest.as_str()),
        };
        Some(Self { clock: clock.with().hour(hour).build().ok()?, zone: Zone::of(zone.trim())? })
    }

    /// The seconds from 1970-01-01 to this time on `date`, in UTC if there is a zone.
    pub(super) fn seconds_on(&self, date: Date) -> Option<f64> {
        let (wall, mut offset) = (date.to_datetime(self.clock), 0);
        if let Zone::Known(zone) | Zone::Usual(zone) = &self.zone {
            offset = zone
                .to_fixed_offset()
                .or_else(|_| Ok::<_, jiff::Error>(zone.to_offset(zone.to_timestamp(wall)?)))
                .ok()?
                .seconds();
        }
        let in_day = self.clock.duration_since(civil::Time::midnight()).as_secs_f64() - f64::from(offset);
        Some(date.duration_since(EPOCH).as_secs_f64() + in_day)
    }
}

/// The seconds of `25:10` or `100:00:30`, whose hours may go beyond a day, or of a stopwatch's `25:10.5`.
pub(super) fn elapsed_seconds(time: &str) -> Option<f64> {
    let (hours, rest) = time.split_once(':')?;
    let is_bare = hours.len() <= 4 && time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let hours = hours.parse::<u16>().ok().filter(|_| is_bare)?;
    if rest.contains('.') && !rest.contains(':') {
        return Some(f64::from(hours) * 60.0 + Time::of(&format!("0:00:{rest}"))?.seconds_on(EPOCH)?);
    }
    Some(f64::from(hours) * 3600.0 + Time::of(&format!("0:{rest}"))?.seconds_on(EPOCH)?)
}

/// The days of `0 days 20:29:36`, `-1 days +23:00:00` or `1 day, 2:03:04`, as pandas and Python write them.
pub(super) fn days_of_duration(cell: &str) -> Option<f64> {
    let (days, rest) = cell.split_once(' ')?;
    let time = rest.strip_prefix("day")?.trim_start_matches(['s', ',', ' ', '+']);
    Some(f64::from(days.parse::<i32>().ok()?) + elapsed_seconds(time)? / SECONDS_A_DAY)
}
