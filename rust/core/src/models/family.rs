//! The families: which responses each can have, and what its extra parameters are.

use crate::error::{Number, Result, invalid};
use crate::special::{half_rising_excess, ln_multinomial};

/// The distribution function that turns a linear predictor into a probability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The logistic.
    Logit,
    /// The standard normal.
    Probit,
}

/// The distribution of a response, given its linear predictor η.
///
/// Each row also has a *size*: its precision weight, its trials or its exposure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Normal about η, and censored at these limits where they are finite. Extras: sigma.
    Normal([f64; 2]),
    /// Student's t about η. Extras: sigma and df.
    StudentT,
    /// 0 or 1.
    Binary(Link),
    /// Successes among some trials.
    Binomial(Link),
    /// One of so many ordered categories, coded from 0. Extras: the cuts between them.
    Ordinal(Link, usize),
    /// Poisson with mean exposure · exp(η).
    Poisson,
    /// The same mean, with variance μ + μ²/dispersion. Extras: the dispersion.
    NegativeBinomial,
}

/// A cut beyond all others, whose square is still finite.
pub(super) const FAR: f64 = 1e30;
/// Past this, neighbouring counts are the same double.
const MAX_COUNT: f64 = 9e15;
const LN_ROOT_TAU: f64 = 0.918_938_533_204_672_8;

impl Family {
    /// The family that users call by this name.
    pub fn named(name: &str, limits: [f64; 2], trials: bool, categories: usize) -> Result<Self> {
        let link = if name.ends_with("probit") { Link::Probit } else { Link::Logit };
        Ok(match name {
            "normal" | "tobit" => Self::Normal(limits),
            "student_t" => Self::StudentT,
            "logit" | "probit" if trials => Self::Binomial(link),
            "logit" | "probit" => Self::Binary(link),
            "ordinal_logit" | "ordinal_probit" if categories > 1 => Self::Ordinal(link, categories),
            "poisson" => Self::Poisson,
            "negative_binomial" => Self::NegativeBinomial,
            _ => return Err(invalid!("there is no family {name:?} of this kind")),
        })
    }

    /// Whether the log likelihood is quadratic in η.
    pub(super) fn is_gaussian(self) -> bool {
        self == Self::Normal([f64::NEG_INFINITY, f64::INFINITY])
    }

    /// Whether η is in the response's units, and the first extra parameter is sigma.
    pub(super) fn has_sigma(self) -> bool {
        matches!(self, Self::Normal(_) | Self::StudentT)
    }

    /// The number of extra parameters.
    pub(super) fn extras(self) -> usize {
        match self {
            Self::Normal(_) | Self::NegativeBinomial => 1,
            Self::StudentT => 2,
            Self::Ordinal(_, categories) => categories - 1,
            Self::Binary(_) | Self::Binomial(_) | Self::Poisson => 0,
        }
    }

    /// Says what a response must be, if it is not.
    pub fn objection(self, y: f64, size: f64) -> Option<String> {
        let is_count =
            |count: f64, most: f64| (0.0..=most).contains(&count) && count.fract() == 0.0;
        Some(match self {
            Self::Normal([lower, _]) if y < lower => format!("at least lower={}", Number(lower)),
            Self::Normal([_, upper]) if y > upper => format!("at most upper={}", Number(upper)),
            Self::Binary(_) if !is_count(y, 1.0) => "0 or 1, unless trials= is passed".into(),
            Self::Binomial(_) if !is_count(size, MAX_COUNT) => {
                format!("out of a whole number of trials, not {}", Number(size))
            }
            Self::Binomial(_) if !is_count(y, size) => {
                format!("a whole number from 0 to its {} trials", Number(size))
            }
            Self::Ordinal(_, count) if !is_count(y, count as f64 - 1.0) => "a category".into(),
            Self::Poisson | Self::NegativeBinomial if !is_count(y, MAX_COUNT) => {
                "a count: a whole number from 0 to 9e15".into()
            }
            _ => return None,
        })
    }

    /// What a row's size adds to η.
    pub(super) fn offset(self, size: f64) -> f64 {
        if matches!(self, Self::Poisson | Self::NegativeBinomial) { size.ln() } else { 0.0 }
    }

    /// The numbers that the kernel reads for a row.
    pub(super) fn row(self, y: f64, size: f64) -> [f64; 3] {
        match self {
            Self::Normal([lower, upper]) => {
                [y, size.sqrt(), f64::from(y >= upper) - f64::from(y <= lower)]
            }
            Self::StudentT => [y, size.sqrt(), 0.0],
            Self::Binary(_) => [2.0 * y - 1.0, 0.0, 0.0],
            Self::Binomial(_) => [y, size - y, 0.0],
            Self::Poisson => [y, y.max(1.0).ln(), 0.0],
            Self::Ordinal(..) | Self::NegativeBinomial => [y, 0.0, 0.0],
        }
    }

    /// The numbers that the kernel reads for some extra parameters, given a row's response.
    pub(super) fn parameters(self, extra: impl Fn(usize) -> f64, y: f64) -> [f64; 3] {
        match self {
            Self::Normal(_) => [1.0 / extra(0), -extra(0).ln() - LN_ROOT_TAU, 0.0],
            Self::StudentT => {
                let constant = half_rising_excess(0.5 * extra(1)) - LN_ROOT_TAU;
                [1.0 / extra(0), constant - extra(0).ln(), extra(1)]
            }
            Self::NegativeBinomial => [extra(0), extra(0).ln(), 0.0],
            Self::Ordinal(_, categories) => {
                let category = y as usize;
                let below = category.checked_sub(1).map_or(-FAR, &extra);
                [below, if category + 1 < categories { extra(category) } else { FAR }, 0.0]
            }
            Self::Binary(_) | Self::Binomial(_) | Self::Poisson => [0.0; 3],
        }
    }

    /// The part of a row's log likelihood that no parameter affects, which the kernel leaves out.
    pub(super) fn ln_constant(self, y: f64, size: f64) -> f64 {
        match self {
            Self::Normal([lower, upper]) if y <= lower || y >= upper => 0.0,
            Self::Normal(_) | Self::StudentT => 0.5 * size.ln(),
            Self::Binomial(_) => ln_multinomial(&[y, size - y]),
            Self::Poisson if y > 1e5 => -LN_ROOT_TAU - 0.5 * y.ln() - 1.0 / (12.0 * y),
            Self::Poisson => y * y.max(1.0).ln() - y - libm::lgamma(y + 1.0),
            Self::NegativeBinomial => -libm::lgamma(y + 1.0),
            Self::Binary(_) | Self::Ordinal(..) => 0.0,
        }
    }
}
