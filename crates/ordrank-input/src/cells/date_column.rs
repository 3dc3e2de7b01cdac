//! Reads the dates of one column, and holds them to one order of day and month and one style of time.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use ordrank::{Clock, DateOrder, Notation, TimeStyle};

use super::conventions::{Conventions, Doubt, Unread};
use super::dates::{Moment, POSIX_YEARS_FROM, readings, short_month_year};
use super::times::{EPOCH, SECONDS_A_DAY, Time, elapsed_seconds};
use super::zones::{Zone, as_in_format_1};

#[derive(Clone, Debug)]
pub(super) struct Dates {
    order: Option<DateOrder>,
    trained_order: Option<DateOrder>,
    style: Option<TimeStyle>,
    clock: Option<Clock>,
    zone: Option<TimeZone>,
    /// As [`Notation::lacks_places`], unless the user has named a zone.
    lacks_places: bool,
    years_from: Option<u16>,
    /// Whether a cell such as `Feb-03` is known to be a month, and whether any such has been read.
    knows_months: bool,
    has_short_months: bool,
    /// It decides only what is refused, never a value.
    tomorrow: Date,
    /// That of the last cell, in seconds.
    pub(super) utc_offset: i32,
    /// The first cell whose reading the user should be shown, with its value.
    pub(super) example: Option<(String, f64)>,
}

impl Dates {
    /// A reader for a column that has these distinct cells so far.
    pub(super) fn new<'a>(
        cells: impl Iterator<Item = &'a str>,
        conventions: &Conventions,
        trained: Option<&Notation>,
    ) -> Self {
        let trained = trained.cloned().unwrap_or_default();
        let vote = |[day, month]: [Option<f64>; 2]| i64::from(day.is_some()) - i64::from(month.is_some());
        // No cell can show this order, or speak against it.
        let year_first = trained.date_order.filter(|&order| order == DateOrder::YearFirst);
        let shown = || match cells.filter_map(readings).map(vote).sum::<i64>() {
            0 => None,
            1.. => Some(DateOrder::DayFirst),
            _ => Some(DateOrder::MonthFirst),
        };
        let years_from = conventions.years_from.or(trained.years_from);
        Self {
            order: conventions.date_order.or(year_first).or_else(shown),
            trained_order: trained.date_order,
            style: trained.time_style,
            clock: conventions.clock.or(trained.clock),
            zone: conventions
                .time_zone
                .as_ref()
                .or(trained.time_zone.as_ref())
                .and_then(|name| TimeZone::get(name).ok()),
            lacks_places: trained.lacks_places && conventions.time_zone.is_none(),
            years_from,
            knows_months: trained.has_short_months || years_from.is_some(),
            has_short_months: false,
            tomorrow: TimeZone::UTC.to_datetime(Timestamp::now()).date().tomorrow().unwrap_or(Date::MAX),
            utc_offset: 0,
            example: None,
        }
    }

    /// Takes the order of training, if the column has not shown its own.
    pub(super) fn settle(&mut self) {
        self.order = self.order.or(self.trained_order);
    }

    pub(super) fn notation(&self) -> Notation {
        Notation {
            date_order: self.order,
            time_style: self.style,
            clock: self.clock,
            time_zone: self.zone.as_ref().and_then(TimeZone::iana_name).map(str::to_owned),
            years_from: self.years_from,
            has_short_months: self.has_short_months,
            ..Notation::default()
        }
    }

    /// Whether a typed date holds as it is. A whole day without a zone is a plain date, which fits any column.
    pub(super) fn admits(&mut self, days: f64, style: Option<TimeStyle>) -> bool {
        let is_day = style == Some(TimeStyle::Local) && days.fract() == 0.0 && self.zone.is_none();
        style.is_none_or(|style| is_day || self.style_beside(style) == style)
    }

    /// The style of the column, which its first time decides unless training has.
    fn style_beside(&mut self, own: TimeStyle) -> TimeStyle {
        *self.style.get_or_insert(match own {
            TimeStyle::TwoParts if self.clock.is_some() => TimeStyle::Lone,
            TimeStyle::Local | TimeStyle::SharedZone if self.zone.is_some() => TimeStyle::Zoned,
            own => own,
        })
    }

    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let cell = cell.trim();
        self.utc_offset = 0;
        if let Some(seconds) = elapsed_seconds(cell) {
            let has_two_parts = cell.matches([':', '.']).count() == 1;
            return self.lone(seconds, if has_two_parts { TimeStyle::TwoParts } else { TimeStyle::Lone });
        }
        let years_from = self.years_from.unwrap_or(POSIX_YEARS_FROM);
        let bare = self.lacks_places.then(|| as_in_format_1(cell)).flatten();
        let is_year_first = self.order == Some(DateOrder::YearFirst);
        let moment = Moment::of(bare.as_deref().unwrap_or(cell), years_from, is_year_first).ok_or(Unread::Word)?;
        let Some(dates) = moment.dates else {
            return self.lone(moment.time.ok_or(Unread::Word)?.seconds_on(EPOCH), TimeStyle::Lone);
        };
        let date = self.choose(cell, dates)?;
        if let Some(year) = short_month_year(cell) {
            self.knows_months |= year == 0 || year > 31;
            // It is also how a spreadsheet shows the third of February, and what it makes of the range 2-3.
            if !self.knows_months && year <= 12 {
                return Err(Unread::Ambiguous(Doubt::Month));
            }
            self.has_short_months = true;
        }
        // The future is more likely a birth a century ago.
        if moment.has_short_year && self.years_from.is_none() && date > self.tomorrow {
            return Err(Unread::Ambiguous(Doubt::Century));
        }
        let is_notable = dates[0] != dates[1]
            || moment.has_short_year
            || bare.is_some()
            || moment.time.as_ref().is_some_and(|time| matches!(time.zone, Zone::Shared(..)));
        let seconds = match moment.time {
            Some(time) => self.on_own_scale(time, date)?,
            None => date.duration_since(EPOCH).as_secs_f64(),
        };
        if is_notable && self.example.is_none() {
            self.example = Some((cell.to_owned(), seconds / SECONDS_A_DAY));
        }
        Ok(seconds / SECONDS_A_DAY)
    }

    /// The one of a cell's dates that is in the order of the column.
    fn choose(&mut self, cell: &str, [day_first, month_first]: [Option<Date>; 2]) -> Result<Date, Unread> {
        if self.order.is_none() && day_first != month_first {
            // Those who write dates with points put the day first.
            let has_points = |ends: &[char]| cell.split(ends).next().is_some_and(|date| date.matches('.').count() == 2);
            let is_day_first = (has_points(&[':', ' ']) || has_points(&[':'])) && self.trained_order.is_none();
            self.order = Some(match (day_first, month_first) {
                (None, _) => DateOrder::MonthFirst,
                (_, Some(_)) if !is_day_first => return Err(Unread::Ambiguous(Doubt::DateOrder)),
                _ => DateOrder::DayFirst,
            });
        }
        let date = match self.order {
            Some(DateOrder::MonthFirst) => month_first,
            Some(DateOrder::YearFirst) => day_first.filter(|_| day_first == month_first),
            _ => day_first,
        };
        date.ok_or(Unread::Word)
    }

    /// The days of a time without a date. A column that has only times of two parts counts their first in hours.
    fn lone(&mut self, seconds: f64, own: TimeStyle) -> Result<f64, Unread> {
        let seconds = match (own, self.style_beside(own), self.clock) {
            (_, TimeStyle::Local | TimeStyle::Zoned | TimeStyle::SharedZone, _) => return Err(Unread::Word),
            (own, column, clock) if own == column || clock == Some(Clock::Hours) => seconds,
            (_, _, None) => return Err(Unread::Ambiguous(Doubt::Clock)),
            (TimeStyle::TwoParts, ..) => seconds / 60.0,
            _ => seconds * 60.0,
        };
        Ok(seconds / SECONDS_A_DAY)
    }

    /// The seconds of a time in UTC, or on the wall clock if the column has no zones.
    fn on_own_scale(&mut self, mut time: Time, date: Date) -> Result<f64, Unread> {
        use TimeStyle::{Local, Lone, SharedZone, TwoParts, Zoned};
        let own = match time.zone {
            Zone::Unstated => Local,
            Zone::Known(_) => Zoned,
            Zone::Shared(..) | Zone::Unknown => SharedZone,
        };
        match (own, self.style_beside(own), &self.zone) {
            (_, TwoParts | Lone, _) => return Err(Unread::Word),
            (own, column, _) if own == column && !matches!(time.zone, Zone::Unknown) => {}
            (_, Zoned, Some(zone)) if time.may_be_in(zone, date) => time.zone = Zone::Known(zone.clone()),
            (Zoned, Local, Some(zone)) => return time.wall_seconds_on(date, zone).ok_or(Unread::Word),
            (SharedZone, ..) | (_, SharedZone, _) => return Err(Unread::Ambiguous(Doubt::ZoneName)),
            _ => return Err(Unread::Ambiguous(Doubt::Zone)),
        }
        self.utc_offset = time.utc_offset_on(date);
        Ok(time.seconds_on(date))
    }
}
