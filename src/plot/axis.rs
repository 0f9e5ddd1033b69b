//! Round ticks with short labels.

pub struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// The shortest axis between round numbers that holds all `values`, in about so many
    /// `intervals`.
    pub fn around(values: impl IntoIterator<Item = f64>, intervals: f64) -> Self {
        let ends = values.into_iter().map(|value| (value, value));
        let (mut low, mut high) =
            ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        if high - low <= (1e-4 * high.abs()).max(1e-100) {
            (low, high) = match low.abs() > 1e-100 {
                true => (low - 0.1 * low.abs(), high + 0.1 * low.abs()),
                false => (0.0, 1.0),
            };
        }
        let least = (high - low) / intervals.clamp(2.0, 8.0);
        let unit = 10f64.powf(least.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|n| n * unit >= least).unwrap_or(10.0);
        // Runs end a few steps past a round number, which is not worth another interval.
        let slack = 0.02;
        Self {
            low: (low / step + slack).floor() * step,
            high: (high / step - slack).ceil() * step,
            step,
        }
    }

    /// The same axis, without what lies beyond `last`.
    pub fn ending_at(self, last: f64) -> Self {
        Self { high: if last > self.low { last } else { self.high }, ..self }
    }

    /// Where `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> impl Iterator<Item = f64> {
        let (first, last) =
            ((self.low / self.step).round(), (self.high / self.step + 1e-6).floor());
        (first as i64..=last as i64).map(|index| index as f64 * self.step)
    }
}

/// `value` to six significant digits, as in `0.25`, `300k`, `1.5M` or `2e-5`.
pub fn compact(value: f64) -> String {
    let rounded = |value: f64| format!("{value:.5e}").parse().unwrap_or(value);
    match rounded(value).abs() {
        0.0 => "0".into(),
        1e-4..1e3 => rounded(value).to_string(),
        1e3..1e6 => format!("{}k", rounded(value / 1e3)),
        1e6..1e9 => format!("{}M", rounded(value / 1e6)),
        1e9..1e12 => format!("{}G", rounded(value / 1e9)),
        _ => format!("{:e}", rounded(value)),
    }
}
