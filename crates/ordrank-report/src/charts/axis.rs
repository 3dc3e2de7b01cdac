//! A range of numbers along one side of a chart, with round ticks.

use ordrank::text::spell_number;

/// The characters of tick labels that fit across the narrowest chart.
const ROOM: usize = 24;

pub struct Axis {
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// The range of `values`, widened if they are all alike.
    pub fn over(values: impl IntoIterator<Item = f64>) -> Self {
        let extend = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), extend);
        let (low, high) = match high - low {
            span if !span.is_finite() => (0.0, 1.0),
            span if span > 1e-9 * high.abs() && span.is_normal() => (low, high),
            _ => (low, low + low.abs().max(1.0)),
        };
        let unit = 10_f64.powf(((high - low) / 4.0).log10().floor());
        let ticks = |step: f64| {
            let (first, last) = ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
            (first..=last).map(|n| (n as f64 * step, tick(n as f64 * step))).collect::<Vec<_>>()
        };
        let fits = |ticks: &Vec<(f64, String)>| {
            ticks.len() <= 5 && ticks.iter().map(|(_, text)| text.len() + 1).sum::<usize>() <= ROOM
        };
        let ticks = [1.0, 2.0, 5.0, 10.0, 20.0].map(|step| ticks(step * unit)).into_iter().find(fits);
        Self { low, high, ticks: ticks.unwrap_or_default() }
    }

    /// With a little room at each end.
    pub fn padded(self) -> Self {
        let room = (self.high - self.low) / 40.0;
        Self { low: self.low - room, high: self.high + room, ..self }
    }

    /// From 0 to 100%.
    pub fn shares() -> Self {
        Self::over([0.0, 1.0]).with_ticks([0.0, 0.5, 1.0], |share| format!("{}%", 100.0 * share))
    }

    pub fn with_ticks(self, values: impl IntoIterator<Item = f64>, text: impl Fn(f64) -> String) -> Self {
        Self { ticks: values.into_iter().map(|value| (value, text(value))).collect(), ..self }
    }

    /// The share of the way from the left. What lies beyond the range is drawn at its end.
    pub fn across(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub fn down(&self, value: f64) -> f64 {
        1.0 - self.across(value)
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// The shorter of the plain and the scientific spelling, without the noise of rounding.
fn tick(value: f64) -> String {
    let round: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    let (plain, scientific) = (spell_number(round), format!("{round:e}"));
    if plain.len() > 6 && scientific.len() < plain.len() { scientific } else { plain }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(values: &[f64]) -> String {
        let texts: Vec<String> = Axis::over(values.iter().copied()).ticks.into_iter().map(|(_, text)| text).collect();
        texts.join(" ")
    }

    #[test]
    fn ticks_are_round_and_short() {
        assert_eq!(ticks(&[0.0, 0.41]), "0 0.1 0.2 0.3 0.4");
        assert_eq!(ticks(&[-7.2, 13.0]), "-5 0 5 10");
        assert_eq!(ticks(&[5e6, 16e6]), "5e6 1e7 1.5e7");
    }

    #[test]
    fn any_range_gives_finite_places() {
        for values in [&[][..], &[3.0], &[0.0, 0.0], &[1e300, 1e300], &[-1.7e308, 1.7e308], &[0.0, 1e-320]] {
            let axis = Axis::over(values.iter().copied());
            assert!(values.iter().all(|&value| axis.across(value).is_finite()) && axis.ticks.len() <= 5);
        }
    }
}
