//! The parts of a date that come round again, and so say something of dates that training never saw.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::numeric::spread;
use crate::onnx::Tensor;
use crate::table::{Features, Field, Kind};

/// With fewer rows, the parts add more noise than they can explain.
const LEAST_ROWS: usize = 200;
const SAMPLE: usize = 2000;
const MINUTES: f64 = 24.0 * 60.0;
const YEAR: f64 = 365.2425;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    Hour,
    Weekday,
    /// The season is two waves a quarter of a year apart, so that December lies beside January.
    NearJuly,
    NearApril,
}

impl Part {
    /// The parts of a column of dates whose cycle its rows have gone through often enough, and at enough points.
    pub(super) fn learnable(x: Features<'_>, column: usize) -> Vec<Self> {
        let sample = spread(x.rows().min(SAMPLE), x.rows()).map(|row| x.row(row).get(column));
        let mut days: Vec<f64> = sample.filter(|days| !days.is_nan()).collect();
        if days.len() < LEAST_ROWS {
            return Vec::new();
        }
        days.sort_unstable_by(f64::total_cmp);
        let span = days[days.len() - 1 - days.len() / 100] - days[days.len() / 100];
        let is_learnable = |part: &Self| {
            let (least_span, steps) = match part {
                Self::Hour => (4.0, 1.0),
                Self::Weekday => (4.0 * 7.0, 1.0),
                Self::NearJuly | Self::NearApril => (1.9 * YEAR, 6.0),
            };
            // Monthly or yearly dates fall on any weekday, by accident.
            let has_neighbours = *part != Self::Weekday
                || days.windows(2).any(|pair| (0.5..6.0).contains(&(pair[1].floor() - pair[0].floor())));
            let points: HashSet<i64> = days.iter().map(|&days| (part.of(days) * steps) as i64).collect();
            span >= least_span && points.len() >= 3 && has_neighbours
        };
        [Self::Hour, Self::Weekday, Self::NearJuly, Self::NearApril].into_iter().filter(is_learnable).collect()
    }

    pub(super) fn field(self, date: &str) -> Field {
        let (name, kind) = match self {
            Self::Hour => ("hour", Kind::Number),
            Self::Weekday => ("weekday", Kind::Category { levels: WEEKDAYS.map(str::to_owned).into() }),
            Self::NearJuly => ("nearness to July", Kind::Number),
            Self::NearApril => ("nearness to April", Kind::Number),
        };
        Field::new(format!("{date} ({name})"), kind)
    }

    /// Its value at so many days since Thursday, 1970-01-01.
    pub(super) fn of(self, days: f64) -> f64 {
        let within = |x: f64, period: f64| x - (x / period).floor() * period;
        let minutes = (days.clamp(-1e9, 1e9) * MINUTES).round_ties_even();
        let nearness = |shift: f64| 1.0 - (within(minutes / MINUTES / YEAR + shift, 1.0) * 2.0 - 1.0).abs();
        match self {
            Self::Hour => within(minutes, MINUTES) / 60.0,
            Self::Weekday => within((minutes / MINUTES).floor() + 3.0, 7.0),
            Self::NearJuly => nearness(0.0),
            Self::NearApril => nearness(0.25),
        }
    }

    /// [`of`](Self::of) as part of a graph.
    pub(super) fn onnx<'g>(self, days: Tensor<'g>) -> Tensor<'g> {
        let within = |x: Tensor<'g>, period: f64| x - (x / period).floor() * period;
        let minutes = (days.clamp(-1e9, 1e9) * MINUTES).round();
        let nearness = |shift: f64| -(within(minutes / MINUTES / YEAR + shift, 1.0) * 2.0 - 1.0).abs() + 1.0;
        let part = match self {
            Self::Hour => within(minutes, MINUTES) / 60.0,
            Self::Weekday => within((minutes / MINUTES).floor() + 3.0, 7.0),
            Self::NearJuly => nearness(0.0),
            Self::NearApril => nearness(0.25),
        };
        days.is_nan().choose(f64::NAN, part)
    }
}
