//! The default priors, which are weak on the scale of the data. docs/families.md writes them out.

use faer::Mat;

use super::family::{Family, Link};
use super::scale_prior::ScalePrior;
use crate::distributions::Normal;
use crate::distributions::univariate::{Side, Slices};
use crate::error::{Result, invalid};
use crate::linalg::invert_upper;
use crate::regression::{Prior, Spread, Statistics, Triangle};

/// How many typical spreads of η a default prior's scale is.
pub const WEAK: f64 = 2.5;
/// The prior of a t family's degrees of freedom (Juárez and Steel 2010).
pub const DEGREES_OF_FREEDOM: ScalePrior = ScalePrior::Gamma { alpha: 2.0, rate: 0.1, power: 1.0 };
/// An inverse gamma, whose long tail leaves room for counts that are nearly Poisson.
pub const DISPERSION: ScalePrior = ScalePrior::Gamma { alpha: 0.4, rate: 0.3, power: -1.0 };

/// The priors that the caller gave.
pub struct Priors {
    /// That of the coefficients.
    pub coefficients: Prior,
    /// Which coefficients take the default instead.
    pub unnamed: Vec<bool>,
    /// Those of sigma, df and the dispersion, as the family has them.
    pub extras: Vec<Option<ScalePrior>>,
    /// Whether sigma is 1, so that the weights are the precisions.
    pub known_sd: bool,
    /// The mean and sd of an ordinal family's cuts.
    pub cuts: Option<[f64; 2]>,
    /// Those of each group term's sds.
    pub groups: Vec<Vec<Option<ScalePrior>>>,
}

/// The priors that were used.
pub struct Shown {
    /// The mean and sd of each coefficient on its own.
    pub coefficients: Vec<[f64; 2]>,
    /// Those of sigma, df and the dispersion where they are estimated, and of each group sd.
    pub scales: Vec<ScalePrior>,
    /// The mean and sd of each cut, before they are put in order.
    pub cuts: [f64; 2],
}

/// Where η typically is, and how far it plausibly moves.
#[derive(Clone, Copy)]
pub struct Typical {
    pub centre: f64,
    pub spread: f64,
}

impl Link {
    pub(super) fn quantile(self, chance: f64) -> f64 {
        match self {
            Self::Logit => (chance / (1.0 - chance)).ln(),
            Self::Probit => Normal::point([0.0, 1.0], chance, Side::Lower),
        }
    }
}

impl Typical {
    pub fn of(family: Family, responses: &[f64], sizes: &[f64]) -> Self {
        let (total, size): (f64, f64) = (responses.iter().sum(), sizes.iter().sum());
        let centre = match family {
            Family::Binary(link) | Family::Binomial(link) => {
                link.quantile((total + 0.5) / (size + 1.0))
            }
            Family::Poisson | Family::NegativeBinomial => ((total + 0.5) / size).ln(),
            Family::Ordinal(..) => 0.0,
            Family::Normal(_) | Family::StudentT => {
                let [centre, variance] = crate::diagnostics::moments(responses);
                let varies = responses.iter().any(|&y| y != responses[0]);
                let spread = if varies { variance.sqrt() } else { centre.abs().max(1.0) };
                return Self { centre, spread };
            }
        };
        Self { centre, spread: 1.0 }
    }

    /// The default prior of an sd, for a column whose size is the inverse of `unit`.
    pub fn sd_prior(self, unit: f64) -> ScalePrior {
        ScalePrior::HalfT { df: 3.0, scale: WEAK * self.spread * unit }
    }
}

/// The root mean square of each column that the others cannot explain, so that `year` and
/// `I(year^2)` get priors as weak as their centred forms would. Collinear columns get their own.
fn unique_sizes(statistics: &Statistics, centred: bool) -> Result<Vec<f64>> {
    let width = statistics.width();
    let triangle = Triangle::new(statistics, &(1..=width).collect::<Vec<_>>())?;
    if (0..width).any(|column| triangle.is_collinear(column)) {
        let sizes = statistics.spreads(centred).into_iter().zip(statistics.spreads(false));
        return Ok(sizes
            .map(|(sd, size)| [sd, size].into_iter().find(|&s| s > 0.0).unwrap_or(1.0))
            .collect());
    }
    let (inverse, root) =
        (invert_upper(triangle.leading(width).as_ref()), (statistics.rows as f64).sqrt());
    Ok(inverse.row_iter().map(|row| 1.0 / (root * row.norm_l2())).collect())
}

/// The prior of all the coefficients. A constant column's default is `level`, the mean and sd of η
/// at the means of the other columns.
pub fn complete(
    (given, unnamed): (&Prior, &[bool]),
    statistics: &Statistics,
    typical: Typical,
    level: [f64; 2],
) -> Result<Prior> {
    let width = statistics.width();
    if given.mean.len() != width || unnamed.len() != width {
        return Err(invalid!("the prior must be for {width} coefficients"));
    }
    if !unnamed.contains(&true) {
        return Ok(given.clone());
    }
    let means: Vec<f64> = (1..=width).map(|j| statistics.mean(j)).collect();
    let sds = statistics.spreads(true);
    let anchor = (0..width).find(|&j| sds[j] == 0.0 && means[j] != 0.0);
    // Without a constant column, the others have to carry η from zero to its centre.
    let spread =
        if anchor.is_some() { typical.spread } else { typical.spread.hypot(typical.centre) };
    let sizes = unique_sizes(statistics, anchor.is_some())?;
    let mut mean: Vec<f64> =
        (0..width).map(|j| if unnamed[j] { 0.0 } else { given.mean[j] }).collect();
    let mut sds: Vec<f64> = (0..width)
        .map(|j| if unnamed[j] { WEAK * spread / sizes[j] } else { given.sd(j) })
        .collect();
    let Some(anchor) = anchor.filter(|&anchor| unnamed[anchor]) else {
        return Ok(Prior { mean, spread: Spread::Independent(sds) });
    };
    if sds.contains(&f64::INFINITY) {
        sds[anchor] = f64::INFINITY;
        return Ok(Prior { mean, spread: Spread::Independent(sds) });
    }
    let mut root = match &given.spread {
        Spread::Correlated(root) => root.clone(),
        Spread::Independent(_) => {
            Mat::from_fn(width, width, |i, j| if i == j { sds[i] } else { 0.0 })
        }
    };
    let others = || (0..width).filter(|&i| i != anchor);
    mean[anchor] = (level[0] - others().map(|i| means[i] * mean[i]).sum::<f64>()) / means[anchor];
    for j in 0..width {
        let own = if j == anchor { level[1] } else { 0.0 };
        root[(anchor, j)] =
            (own - others().map(|i| means[i] * root[(i, j)]).sum::<f64>()) / means[anchor];
    }
    Ok(Prior { mean, spread: Spread::Correlated(root) })
}

/// The same prior, after one more coefficient that is to take its default.
pub fn with_intercept(given: &Prior, unnamed: &[bool]) -> (Prior, Vec<bool>) {
    let side = given.mean.len() + 1;
    let spread = match &given.spread {
        Spread::Independent(sds) => Spread::Independent([&[1.0], &sds[..]].concat()),
        Spread::Correlated(root) => Spread::Correlated(Mat::from_fn(side, side, |i, j| {
            if i.min(j) == 0 { 0.0 } else { root[(i - 1, j - 1)] }
        })),
    };
    (Prior { mean: [&[0.0], &given.mean[..]].concat(), spread }, [&[true], unnamed].concat())
}
