//! Times of day with their zones, and durations.

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::zones::Zone;

pub(crate) const SECONDS_A_DAY: f64 = 86_400.0;
pub(crate) const EPOCH: Date = civil::date(1970, 1, 1);

/// A time of day.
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
    pub(super) fn seconds_on(&self, date: Date) -> f64 {
        let in_day =
            self.clock.duration_since(civil::Time::midnight()).as_secs_f64() - f64::from(self.utc_offset_on(date));
        date.duration_since(EPOCH).as_secs_f64() + in_day
    }

    pub(super) fn utc_offset_on(&self, date: Date) -> i32 {
        self.zone.seconds_ahead(date.to_datetime(self.clock))
    }

    /// The same moment on the wall clocks of `zone`.
    pub(super) fn wall_seconds_on(&self, date: Date, zone: &TimeZone) -> Option<f64> {
        let seconds = self.seconds_on(date);
        Some(seconds + f64::from(zone.to_offset(Timestamp::from_second(seconds as i64).ok()?).seconds()))
    }

    /// Whether nothing speaks against `zone`, as an abbreviation that it does not use would.
    pub(super) fn may_be_in(&self, zone: &TimeZone, date: Date) -> bool {
        let Zone::Shared(_, name) = &self.zone else { return true };
        zone.to_timestamp(date.to_datetime(self.clock))
            .is_ok_and(|moment| zone.to_offset_info(moment).abbreviation() == name)
    }
}

/// The seconds of `25:10` or `100:00:30`, whose hours may go beyond a day, or of a stopwatch's `25:10.5`.
pub(super) fn elapsed_seconds(time: &str) -> Option<f64> {
    if let Some(size) = time.strip_prefix('-').filter(|size| !size.starts_with('-')) {
        return elapsed_seconds(size).map(|seconds| -seconds);
    }
    let (hours, rest) = time.split_once(':')?;
    let is_bare = hours.len() <= 4 && time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let hours = hours.parse::<u16>().ok().filter(|_| is_bare)?;
    if rest.contains('.') && !rest.contains(':') {
        return Some(f64::from(hours) * 60.0 + Time::of(&format!("0:00:{rest}"))?.seconds_on(EPOCH));
    }
    Some(f64::from(hours) * 3600.0 + Time::of(&format!("0:{rest}"))?.seconds_on(EPOCH))
}

/// The days of `0 days 20:29:36`, `-1 days +23:00:00` or `1 day, 2:03:04`, as pandas and Python write them.
pub(super) fn days_of_duration(cell: &str) -> Option<f64> {
    let (days, rest) = cell.split_once(' ')?;
    let time = rest.strip_prefix("day")?.trim_start_matches(['s', ',', ' ', '+']);
    Some(f64::from(days.parse::<i32>().ok()?) + elapsed_seconds(time)? / SECONDS_A_DAY)
}

/// A span of time as `25:10:00`, with every digit of its seconds.
pub(crate) fn spell_elapsed(span: SignedDuration) -> String {
    let (sign, seconds) = (if span.is_negative() { "-" } else { "" }, span.as_secs().unsigned_abs());
    let fraction = fraction(span.subsec_nanos().unsigned_abs());
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// The moment so long after 1970-01-01 as `2024-01-31 09:30:00`, with every digit of its seconds.
pub(crate) fn spell_moment(since_epoch: SignedDuration) -> String {
    let spell = |moment: civil::DateTime| {
        format!("{}{}", moment.strftime("%F %T"), fraction(moment.subsec_nanosecond().unsigned_abs()))
    };
    EPOCH
        .at(0, 0, 0, 0)
        .checked_add(since_epoch)
        .map_or_else(|_| format!("{} seconds after 1970", since_epoch.as_secs()), spell)
}

/// In milliseconds, microseconds or nanoseconds, whichever is enough.
fn fraction(nanoseconds: u32) -> String {
    format!(".{nanoseconds:09}").trim_end_matches("000").trim_end_matches('.').to_owned()
}
