//! The time zone after a time of day.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::AmbiguousOffset::{Fold, Gap, Unambiguous};
use jiff::tz::{self, Offset, TimeZone};

/// Abbreviations such as CST and IST stand for several zones, and are read as they are in these.
const USUAL_PLACES: [&str; 2] = ["America/Chicago", "Asia/Kolkata"];

/// The offset of each abbreviation in the zone database, and whether other zones have it too.
static ABBREVIATIONS: LazyLock<HashMap<String, (Offset, bool)>> = LazyLock::new(|| {
    let mut others = Vec::from_iter(tz::db().available().map(|name| name.to_string()));
    others.sort_unstable();
    let mut known = HashMap::new();
    for place in USUAL_PLACES.into_iter().chain(others.iter().map(String::as_str)) {
        // Winter and summer of 2024.
        for second in [1_705_000_000, 1_720_000_000] {
            let Ok(zone) = TimeZone::get(place) else { continue };
            let season = zone.to_offset_info(jiff::Timestamp::constant(second, 0));
            known.entry(season.abbreviation().to_owned()).or_insert((season.offset(), USUAL_PLACES.contains(&place)));
        }
    }
    known
});

#[derive(Clone, Default)]
pub(crate) enum Zone {
    #[default]
    Unstated,
    Known(TimeZone),
    /// The usual meaning of an abbreviation that has several, and the abbreviation.
    Shared(TimeZone, String),
    Unknown,
}

impl Zone {
    /// Reads `Z`, `+01:00`, `GMT-0330`, `CET` or `Europe/Paris`.
    pub(crate) fn of(text: &str) -> Option<Self> {
        // Java, Go and JavaScript put a name after the offset.
        let (first, name) = text.split_at(text.find([' ', '[']).unwrap_or(text.len()));
        let upper = first.to_ascii_uppercase();
        let offset = upper.trim_start_matches("UTC").trim_start_matches("GMT");
        Some(match offset.as_bytes() {
            _ if text.is_empty() => Self::Unstated,
            _ if !name.is_empty() && !is_name(name.trim()) => return is_name(text).then_some(Self::Unknown),
            [] if first.is_empty() => return Self::of(name.trim_matches(['[', ']'])),
            [] | b"Z" => Self::Known(TimeZone::UTC),
            [b'+' | b'-', digits @ ..] => {
                let padding = if matches!(digits, [_] | [_, _, _] | [_, b':', ..]) { "0" } else { "" };
                let zone = DateTimeParser::new().parse_time_zone(format!("{}{padding}{}", &offset[..1], &offset[1..]));
                Self::Known(
                    zone.ok().filter(|zone| zone.to_fixed_offset().is_ok_and(|at| at.seconds().abs() <= 14 * 3600))?,
                )
            }
            _ if first.contains('/') => Self::Known(TimeZone::get(first).ok()?),
            _ if upper.len() > 5 || !upper.ends_with(['T', 'K', 'B', 'Z']) => return None,
            _ => match ABBREVIATIONS.get(&upper) {
                Some(&(offset, false)) => Self::Known(offset.to_time_zone()),
                Some(&(offset, true)) => Self::Shared(offset.to_time_zone(), upper),
                None => return is_name(text).then_some(Self::Unknown),
            },
        })
    }

    /// The seconds by which a time on the wall clock is ahead of UTC. In the hour that clocks repeat, it is the first.
    pub(crate) fn seconds_ahead(&self, wall: DateTime) -> i32 {
        let (Self::Known(zone) | Self::Shared(zone, _)) = self else { return 0 };
        let (Unambiguous { offset } | Gap { before: offset, .. } | Fold { before: offset, .. }) =
            zone.to_ambiguous_timestamp(wall).offset();
        offset.seconds()
    }
}

/// A time without its zone, if that is one that a model of format 1 was trained to take for UTC.
pub(super) fn as_in_format_1(cell: &str) -> Option<String> {
    const KNOWN: &str = "UTC GMT HST AKST AKDT PST PDT MST MDT CST CDT EST EDT AST ADT WET WEST BST CET CEST EET EEST \
                         WAT SAST EAT MSK IST WIB HKT AWST JST KST ACST ACDT AEST AEDT NZST NZDT";
    let was_unknown = |word: &&str| match word.contains('/') {
        true => is_time_zone(word),
        false => ABBREVIATIONS.contains_key(*word) && KNOWN.split(' ').all(|known| known != *word),
    };
    let zone = cell.split(' ').find(was_unknown)?;
    Some(cell.replace(&format!(" {zone}"), ""))
}

/// Whether the zone database has a zone of this name, such as `Europe/Paris` or `UTC`.
pub fn is_time_zone(name: &str) -> bool {
    TimeZone::get(name).is_ok_and(|zone| zone.iana_name().is_some())
}

/// Whether a text looks like `UTC`, `SGT`, `[Europe/Paris]` or `(India Standard Time)`.
fn is_name(text: &str) -> bool {
    let name = text.trim_matches(['(', ')', '[', ']']);
    let is_short = (3..=5).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase());
    (is_short && name.ends_with(['T', 'C', 'Z'])) || name.ends_with(" Time") || is_time_zone(name)
}
