//! A pandas `Period`, which is stored as a count of its spans since 1970, as the moment at which it starts.

use jiff::SignedDuration;
use ordrank::TimeStyle;

use crate::sink::Sink;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frequency {
    /// So many nanoseconds, less than a day.
    Ticks(i128),
    /// So many days or months, and where the span with the count 0 starts.
    Days(i64, i64),
    Months(i64, i64),
    BusinessDays,
}

impl Frequency {
    /// Reads pandas' name, such as `M`, `15min` or `Q-JUN`. A multiple changes the length of a span, and not its start.
    pub(super) fn of(name: &str) -> Option<Self> {
        let name = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let (unit, end) = name.split_once('-').unwrap_or((name, ""));
        let last = |names: &str| names.split(' ').zip(0..).find(|name| name.0 == end).map(|name| name.1);
        let months = || last("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC").map(|month| month - 11);
        Some(match unit {
            "Y" | "A" => Self::Months(12, months()?),
            "Q" => Self::Months(3, months()?),
            "M" => Self::Months(1, 0),
            "W" => Self::Days(7, last("SUN MON TUE WED THU FRI SAT")? - 10),
            "B" => Self::BusinessDays,
            "D" => Self::Days(1, 0),
            "h" | "H" => Self::Ticks(3_600_000_000_000),
            "min" | "T" => Self::Ticks(60_000_000_000),
            "s" | "S" => Self::Ticks(1_000_000_000),
            "ms" | "L" => Self::Ticks(1_000_000),
            "us" | "U" => Self::Ticks(1_000),
            "ns" | "N" => Self::Ticks(1),
            _ => return None,
        })
    }

    /// Returns `None` for a count beyond the calendar.
    pub(super) fn push(self, sink: &mut Sink, count: i128) -> Option<()> {
        let count_32 = || i32::try_from(count).ok().map(i64::from);
        match self {
            Self::Ticks(length) => {
                sink.date(SignedDuration::try_from_nanos_i128(count * length)?, Some(TimeStyle::Local))
            }
            Self::Days(length, first) => sink.day(count_32()? * length + first),
            Self::Months(length, first) => sink.month(count_32()? * length + first)?,
            // The count 0 is a Thursday.
            Self::BusinessDays => sink.day(count_32()? + 2 * (count_32()? + 3).div_euclid(5)),
        }
        Some(())
    }
}
