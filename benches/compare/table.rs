//! Figures with their units, and Markdown tables of them. Rows are printed as they are measured.

use std::fmt::{Display, Formatter};

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Seconds,
    Megabytes,
    Count,
    Ratio,
}

#[derive(Clone, Copy)]
pub struct Figure {
    /// NaN if it was not measured, which carries over into whatever is worked out from it.
    pub value: f64,
    unit: Unit,
    lower_bound: bool,
}

impl Figure {
    pub const ABSENT: Self = Self::new(f64::NAN, Unit::Count);

    const fn new(value: f64, unit: Unit) -> Self {
        Self { value, unit, lower_bound: false }
    }

    pub fn seconds(value: f64) -> Self {
        Self::new(value, Unit::Seconds)
    }

    pub fn megabytes(value: f64) -> Self {
        Self::new(value, Unit::Megabytes)
    }

    pub fn count(value: f64) -> Self {
        Self::new(value, Unit::Count)
    }

    pub fn at_least(self, lower_bound: bool) -> Self {
        Self { lower_bound, ..self }
    }

    /// The ratio of this to a figure that is exact.
    pub fn over(self, other: Self) -> Self {
        Self { value: self.value / other.value, unit: Unit::Ratio, ..self }
    }

    /// The geometric mean of those that were measured.
    pub fn mean(figures: impl IntoIterator<Item = Self>) -> Self {
        let known: Vec<_> = figures.into_iter().filter(|figure| !figure.value.is_nan()).collect();
        let value = (known.iter().map(|figure| figure.value.ln()).sum::<f64>() / known.len() as f64).exp();
        let lower_bound = known.iter().any(|figure| figure.lower_bound);
        known.first().map_or(Self::ABSENT, |&first| Self { value, lower_bound, ..first })
    }
}

/// To three digits.
impl Display for Figure {
    fn fmt(&self, out: &mut Formatter) -> std::fmt::Result {
        let (value, unit) = match self.unit {
            _ if self.value.is_nan() => return out.write_str("–"),
            Unit::Seconds if self.value < 1.0 => (self.value * 1000.0, " ms"),
            Unit::Seconds => (self.value, " s"),
            Unit::Megabytes => (self.value, " MB"),
            Unit::Count => (self.value, ""),
            Unit::Ratio => (self.value, "×"),
        };
        let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
        write!(out, "{}{value:.decimals$}{unit}", if self.lower_bound { "> " } else { "" })
    }
}

/// A table with a label and `N` figures in each row.
pub struct Table<const N: usize>(Vec<[Figure; N]>);

impl<const N: usize> Table<N> {
    pub fn start(title: &str, method: &str, labels: &str, columns: [&str; N]) -> Self {
        println!("\n## {title}\n\n{method}\n\n| {labels} | {} |", columns.join(" | "));
        println!("|---|{}", "---:|".repeat(N));
        Self(Vec::new())
    }

    pub fn row(&mut self, label: &str, figures: [Figure; N]) {
        println!("| {label} | {} |", figures.map(|figure| figure.to_string()).join(" | "));
        self.0.push(figures);
    }

    /// Ends with the geometric mean of each column, and returns those.
    pub fn finish(mut self) -> [Figure; N] {
        let means = std::array::from_fn(|column| Figure::mean(self.0.iter().map(|row| row[column])));
        if self.0.len() > 1 {
            self.row("**geometric mean**", means);
        }
        means
    }
}
