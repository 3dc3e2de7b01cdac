//! Dates, with or without a time, in their usual spellings, as days since 1970-01-01.

use std::borrow::Cow;

use jiff::civil::Date;
use jiff::fmt::strtime;

use super::times::{EPOCH, SECONDS_A_DAY, Time, elapsed_seconds};

/// Whether a cell is a date or a time, in either order of day and month.
pub(crate) fn is_date(cell: &str) -> bool {
    readings(cell).is_some_and(|readings| readings != [None, None])
}

/// The value of a cell with the day first, and with the month first.
pub(super) fn readings(cell: &str) -> Option<[Option<f64>; 2]> {
    if let Some(seconds) = elapsed_seconds(cell.trim()) {
        return Some([Some(seconds / SECONDS_A_DAY); 2]);
    }
    let Moment { dates, time, .. } = Moment::of(cell.trim(), POSIX_YEARS_FROM, false)?;
    let seconds =
        |date: Date| time.as_ref().map_or(date.duration_since(EPOCH).as_secs_f64(), |time| time.seconds_on(date));
    Some(dates.unwrap_or([Some(EPOCH); 2]).map(|date| Some(seconds(date?) / SECONDS_A_DAY)))
}

/// Two digits are 1969 to 2068, unless the user says otherwise.
pub(super) const POSIX_YEARS_FROM: u16 = 1969;

/// A cell taken apart.
pub(super) struct Moment {
    /// With the day first, and with the month first; `None` for a lone time.
    pub(super) dates: Option<[Option<Date>; 2]>,
    pub(super) has_short_year: bool,
    pub(super) time: Option<Time>,
}

impl Moment {
    pub(super) fn of(cell: &str, years_from: u16, is_year_first: bool) -> Option<Self> {
        if !(4..=96).contains(&cell.len()) {
            return None;
        }
        let (date, time) = match cell.find(':') {
            None => match respelt_compact(cell).or_else(|| respelt_dotted(cell)) {
                Some(cell) => return Self::of(&cell, years_from, is_year_first),
                None => (cell.into(), None),
            },
            Some(colon) => date_and_time(cell, colon).map(|(date, time)| (date, Some(time)))?,
        };
        // Spreadsheets put a lone time on their day zero.
        if time.is_some() && matches!(date.trim(), "" | "1899-12-30") {
            return Some(Self { dates: None, has_short_year: false, time });
        }
        let has_short_year = !date.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() == 4);
        let respelt = is_year_first.then(|| respelt_year_first(&date, years_from)).flatten();
        Some(Self {
            dates: Some(calendar_days(respelt.as_deref().unwrap_or(&date), years_from)?),
            has_short_year,
            time,
        })
    }
}

/// The two parts of a cell, given its first colon.
fn date_and_time(cell: &str, colon: usize) -> Option<(Cow<'_, str>, Time)> {
    let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = &cell[date.len()..];
    // Web servers write `31/Jan/2024:09:30:00 +0100`.
    if colon - date.len() == 4 {
        return Some((cell[..colon].into(), Time::of(&cell[colon + 1..])?));
    }
    // In East Asia, the half of the day comes before the time.
    for (halves, half) in [(["오전", "上午", "午前"], "am"), (["오후", "下午", "午後"], "pm")] {
        if let Some(date) = halves.iter().find_map(|word| date.trim_end().strip_suffix(word)) {
            return Some((date.into(), Time::of(&format!("{time} {half}"))?));
        }
    }
    match time.rsplit_once(' ') {
        // Unix and Java write `Wed Jan 31 09:30:00 CET 2024`.
        Some((time, year)) if year.len() == 4 && year.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some((format!("{date}{year}").into(), Time::of(time)?))
        }
        _ => Some((date.strip_suffix(['T', '_']).unwrap_or(date).into(), Time::of(time)?)),
    }
}

/// `20240131T093000Z` with its separators.
fn respelt_compact(cell: &str) -> Option<String> {
    let (date, time) = cell.split_once('T').filter(|(date, time)| date.len() == 8 && time.len() >= 6)?;
    let has_digits = date.bytes().chain(time.bytes().take(6)).all(|byte| byte.is_ascii_digit());
    has_digits
        .then(|| format!("{}-{}-{} {}:{}:{}", &date[..4], &date[4..6], &date[6..], &time[..2], &time[2..4], &time[4..]))
}

/// `31.1.2024 9.30` or `2024-01-31-09.30.00.5`, as Finns and databases write, with colons in its time.
fn respelt_dotted(cell: &str) -> Option<String> {
    let (date, time) = cell.split_once(' ').or_else(|| cell.rsplit_once('-'))?;
    let is_time = matches!(time.as_bytes(), [b'0'..=b'9', b'.', ..] | [b'0'..=b'9', b'0'..=b'9', b'.', ..]);
    (is_time && date.len() >= 8).then(|| format!("{date} {}", time.replacen('.', ":", 2)))
}

/// `24-01-31` with its century.
fn respelt_year_first(cell: &str, years_from: u16) -> Option<String> {
    let mut runs = cell.trim().split(|c: char| !c.is_ascii_digit());
    let year = runs.next().filter(|year| year.len() == 2)?.parse().ok()?;
    runs.nth(1)
        .is_some_and(|day| day.len() <= 2)
        .then(|| format!("{}{}", with_century(year, years_from), &cell.trim()[2..]))
}

/// The year that ends in two digits, among the hundred from `first` on.
fn with_century(digits: u16, first: u16) -> u16 {
    first + (digits + 100 - first % 100) % 100
}

/// Whether a cell that cannot be read is like `17-Jun`, or has a year and a time of day and little else.
pub(super) fn resembles_date(cell: &str) -> bool {
    if let Some((day, month)) = cell.split_once('-')
        && day.len() <= 2
        && day.parse::<u8>().is_ok()
        && month_number(month, true).is_some()
    {
        return true;
    }
    let has_clock = cell.as_bytes().windows(4).any(|run| matches!(run, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']));
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    has_clock && has_full_year(cell) && digits <= 18 && cell.chars().filter(|c| c.is_alphabetic()).count() <= 16
}

/// The digits of a cell in the manner of `Aug-20`, Excel's format for a month.
pub(super) fn short_month_year(cell: &str) -> Option<u8> {
    let [b'A'..=b'z', _, _, b'-', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] = cell.trim().as_bytes() else { return None };
    Some((tens - b'0') * 10 + (ones - b'0'))
}

/// The number of a month from its name or the start of that: in English, or else in another language of Europe.
fn month_number(word: &str, is_english: bool) -> Option<u16> {
    const MONTHS: [&str; 12] = [
        "january januar jänner janvier enero gennaio janeiro januari",
        "february februar février fevrier febrero febbraio fevereiro februari",
        "march märz mrz mars marzo março maart mrt",
        "april avril abril aprile",
        "may mai mayo maggio maio mei maj",
        "june juni juin junio giugno junho",
        "july juli juillet julio luglio julho",
        "august août aout agosto augustus augusti",
        "september septembre septiembre settembre setembro",
        "october oktober octobre octubre ottobre outubro",
        "november novembre noviembre novembro",
        "december dezember décembre decembre diciembre dicembre dezembro",
    ];
    let word = word.to_lowercase();
    let is_short = matches!(word.chars().count(), 3 | 4);
    let spells = |name: &str| name == word || (is_short && name.starts_with(&word));
    let languages = if is_english { 1 } else { usize::MAX };
    MONTHS.iter().zip(1..).find(|(names, _)| names.split(' ').take(languages).any(spells)).map(|(_, number)| number)
}

/// Whether a cell has a year of the last century or this one, in four digits.
fn has_full_year(cell: &str) -> bool {
    cell.split(|c: char| !c.is_ascii_digit())
        .any(|run| matches!(run.as_bytes(), [b'1', b'9', _, _] | [b'2', b'0', _, _]))
}

fn calendar_days(date: &str, years_from: u16) -> Option<[Option<Date>; 2]> {
    // SAS and Stata write `08Jan2020`.
    if let [b'0'..=b'9', b'0'..=b'9', b'A'..=b'z', b'A'..=b'z', b'A'..=b'z', b'0'..=b'9', ..] = date.as_bytes() {
        return calendar_days(&format!("{} {} {}", &date[..2], &date[2..5], &date[5..]), years_from);
    }
    // A quarter, as `2020Q1` or `Q1 2020`, is its first day.
    if let [year @ .., b'Q', quarter @ b'1'..=b'4'] | [b'Q', quarter @ b'1'..=b'4', b' ' | b'-' | b'/', year @ ..] =
        date.as_bytes()
    {
        let year = str::from_utf8(year)
            .ok()?
            .trim_end_matches([' ', '-'])
            .parse()
            .ok()
            .filter(|year| (1900..2100).contains(year))?;
        return Some([Date::new(year, 3 * (quarter - b'0') as i8 - 2, 1).ok(); 2]);
    }
    // Without a day or a full year, `Set-10` and `Gen-12` are more likely codes than Italian months.
    let is_whole = has_full_year(date) || date.matches('-').count() == 2;
    let (mut numbers, mut named_month) = (Vec::with_capacity(3), None);
    for word in date
        .split([' ', '\u{a0}', ',', '-', '/', '.', '年', '月', '日', '년', '월', '일'])
        .filter(|word| !word.is_empty())
    {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            numbers.push((digits.parse::<u16>().ok()?, digits.len()));
        } else if let Some(month) = month_number(word, !is_whole).filter(|_| named_month.is_none()) {
            named_month = Some(month);
        } else if !["at", "de"].contains(&word) && ["%a", "%A"].iter().all(|day| strtime::parse(day, word).is_err()) {
            return None;
        }
    }
    let day = |(year, digits): (u16, usize), month: u16, day: u16| {
        let year = if digits == 4 { year } else { with_century(year, years_from) };
        Date::new(year as i16, month as i8, day as i8).ok().filter(|_| (1000..3000).contains(&year) || year == 9999)
    };
    let thrice = |separator: char| date.matches(separator).count() == 2;
    let only = match (named_month, &numbers[..]) {
        (Some(month), &[year @ (_, 4)]) => day(year, month, 1),
        (Some(month), &[year @ (_, 4), (d, 1..=2)] | &[(d, 1..=2), year @ (_, 2 | 4)]) => day(year, month, d),
        (Some(month), &[year @ (_, 2)]) if short_month_year(date).is_some() => day(year, month, 1),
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
