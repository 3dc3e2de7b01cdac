//! The parts of a date that come round again, and so say something of dates that training never saw.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::format::packed;
use crate::numeric::spread;
use crate::onnx::Tensor;
use crate::onnx::proto::Type;
use crate::table::{Features, Field, Kind};

/// With fewer rows, the parts add more noise than they can explain.
const LEAST_ROWS: usize = 200;
const SAMPLE: usize = 2000;
const MINUTES: f64 = 24.0 * 60.0;
const YEAR: f64 = 365.2425;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Hour,
    Weekday,
    /// The season is two waves a quarter of a year apart, so that December lies beside January.
    NearJuly,
    NearApril,
}

/// A column of times that have offsets from UTC, and so a local hour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LocalClock {
    pub column: usize,
    /// For each stretch of the year, the hours ahead of a time that comes in UTC. Zero unless training had one zone.
    #[serde(with = "packed")]
    usual: Vec<f64>,
}

impl LocalClock {
    const STRETCHES: usize = 73;

    pub(super) fn of(x: Features<'_>, column: usize) -> Option<Self> {
        let present = (0..x.rows()).map(|row| (x.row(row).get(column), x.utc_offset(row, column)));
        let mut offsets: Vec<(usize, i32)> =
            present.filter(|(days, _)| !days.is_nan()).map(|(days, offset)| (Self::stretch(days), offset)).collect();
        let seconds = || offsets.iter().map(|&(_, offset)| offset);
        let (low, high) = seconds().min().zip(seconds().max()).filter(|&ends| ends != (0, 0))?;
        offsets.sort_unstable();
        let medians: Vec<(usize, i32)> = offsets.chunk_by(|a, b| a.0 == b.0).map(|same| same[same.len() / 2]).collect();
        let usual = |stretch: usize| {
            let distance =
                |(known, _): &&(usize, i32)| known.abs_diff(stretch).min(Self::STRETCHES - known.abs_diff(stretch));
            let nearest = medians.iter().min_by_key(distance).filter(|_| high.abs_diff(low) <= 3600);
            nearest.map_or(0.0, |&(_, offset)| f64::from(offset) / 3600.0)
        };
        Some(Self { column, usual: (0..Self::STRETCHES).map(usual).collect() })
    }

    /// The days by which a row's clock is ahead of UTC.
    pub(super) fn ahead(&self, x: Features<'_>, row: usize) -> f64 {
        match x.utc_offset(row, self.column) {
            0 => self.usual[Self::stretch(x.row(row).get(self.column))] / 24.0,
            seconds => f64::from(seconds) / 3600.0 / 24.0,
        }
    }

    /// [`ahead`](Self::ahead) as part of a graph, from offsets in hours.
    pub(super) fn onnx<'g>(&self, days: Tensor<'g>, hours: Tensor<'g>) -> Tensor<'g> {
        let (years, hours) = (days.or_if_missing(0.0) / YEAR, hours.or_if_missing(0.0));
        let stretches =
            ((years - years.floor()) * Self::STRETCHES as f64).floor().clamp(0.0, (Self::STRETCHES - 1) as f64);
        let usual = days.graph.vector(self.usual.iter().copied()).binary("Gather", stretches.cast(Type::Integer));
        hours.equals(0.0).choose(usual, hours) / 24.0
    }

    pub(super) fn is_sound(&self) -> bool {
        self.usual.len() == Self::STRETCHES && self.usual.iter().all(|hours| hours.is_finite())
    }

    fn stretch(days: f64) -> usize {
        (((days / YEAR - (days / YEAR).floor()) * Self::STRETCHES as f64) as usize).min(Self::STRETCHES - 1)
    }
}

impl Part {
    /// The parts of a column of dates whose cycle its rows have gone through often enough, and at enough points.
    pub(super) fn learnable(rows: usize, days: impl Fn(usize) -> f64) -> Vec<Self> {
        let sample = spread(rows.min(SAMPLE), rows).map(days);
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

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Weekday => "weekday",
            Self::NearJuly => "nearness to July",
            Self::NearApril => "nearness to April",
        }
    }

    pub(super) fn field(self, date: &str) -> Field {
        let weekdays = || Kind::Category { levels: WEEKDAYS.map(str::to_owned).into() };
        Field::new(format!("{date} ({})", self.name()), if self == Self::Weekday { weekdays() } else { Kind::Number })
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
