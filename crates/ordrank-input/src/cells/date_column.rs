//! Reads the dates of one column, and holds them to one order of day and month.

use std::time::{SystemTime, UNIX_EPOCH};

use ordrank::internal::{DateOrder, Notation};

use super::conventions::{Conventions, Doubt, Unread};
use super::dates::{has_full_year, is_short_month, moment, readings, respelt_year_first};
use super::times::{SECONDS_A_DAY, elapsed_seconds};

#[derive(Clone, Debug)]
pub(super) struct Dates {
    order: Option<DateOrder>,
    trained: Option<DateOrder>,
    /// Whether there is a lone time such as `1:01:00`, and one such as `59:00`, which beside it may be minutes.
    has_seconds: bool,
    has_many_hours: bool,
    /// It decides only what is remarked on, never a value.
    today: f64,
    /// The first cell whose reading the user should be shown, with its value.
    pub(super) example: Option<(String, f64)>,
    /// Whether `example` has a year of two digits that is still to come, and may well be a birth.
    pub(super) has_future_year: bool,
}

impl Dates {
    /// A reader for a column that has these distinct cells so far.
    pub(super) fn new<'a>(cells: impl Iterator<Item = &'a str>, conventions: &Conventions, trained: &Notation) -> Self {
        let vote = |[day, month]: [Option<f64>; 2]| i64::from(day.is_some()) - i64::from(month.is_some());
        // No cell can show this order, or speak against it.
        let year_first = trained.date_order.filter(|&order| order == DateOrder::YearFirst);
        let shown = || match cells.filter_map(readings).map(vote).sum::<i64>() {
            0 => None,
            1.. => Some(DateOrder::DayFirst),
            _ => Some(DateOrder::MonthFirst),
        };
        Self {
            order: conventions.date_order.or(year_first).or_else(shown),
            trained: trained.date_order,
            has_seconds: false,
            has_many_hours: false,
            today: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() / SECONDS_A_DAY,
            example: None,
            has_future_year: false,
        }
    }

    /// Takes the order of training, if the column has not shown its own.
    pub(super) fn settle(&mut self) {
        self.order = self.order.or(self.trained);
    }

    pub(super) fn notation(&self) -> Notation {
        Notation { date_order: self.order, ..Notation::default() }
    }

    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let respelt = (self.order == Some(DateOrder::YearFirst)).then(|| respelt_year_first(cell)).flatten();
        let ([day_first, month_first], is_zone_guessed) =
            moment(respelt.as_deref().unwrap_or(cell)).ok_or(Unread::Word)?;
        if let Some(seconds) = elapsed_seconds(cell.trim()) {
            return self.lone_time(cell, seconds / SECONDS_A_DAY);
        }
        if self.order.is_none() && day_first != month_first {
            // Those who write dates with points put the day first.
            let has_points = cell.split([':', ' ']).next().is_some_and(|date| date.matches('.').count() == 2)
                || cell.split(':').next().is_some_and(|date| date.matches('.').count() == 2);
            self.order = Some(match (day_first, month_first) {
                (None, _) => DateOrder::MonthFirst,
                (_, Some(_)) if !has_points || self.trained.is_some() => {
                    return Err(Unread::Ambiguous(Doubt::DateOrder));
                }
                _ => DateOrder::DayFirst,
            });
        }
        let days = match self.order {
            Some(DateOrder::MonthFirst) => month_first,
            Some(DateOrder::YearFirst) => day_first.filter(|_| day_first == month_first),
            _ => day_first,
        };
        let days = days.ok_or(Unread::Word)?;
        // 2069-01-01, which two digits cannot reach.
        let is_future = !self.has_future_year && (self.today..36_160.0).contains(&days) && !has_full_year(cell);
        let is_doubtful = day_first != month_first || is_zone_guessed || is_short_month(cell);
        if is_future || (is_doubtful && self.example.is_none()) {
            self.example = Some((cell.trim().to_owned(), days));
            self.has_future_year = is_future;
        }
        Ok(days)
    }

    fn lone_time(&mut self, cell: &str, days: f64) -> Result<f64, Unread> {
        let has_seconds = cell.matches([':', '.']).count() > 1;
        self.has_seconds |= has_seconds;
        self.has_many_hours |= !has_seconds && days > 1.0;
        if self.has_seconds && self.has_many_hours { Err(Unread::Ambiguous(Doubt::Clock)) } else { Ok(days) }
    }
}
