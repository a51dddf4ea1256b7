//! Each family's log likelihood, with its first derivatives, and its moments.
//!
//! The lanes run over rows in a sampler, and over draws in a prediction.

use super::family::{FAR, Family, Link};
use crate::simd::{Lanes, Scaled, Simd};
use crate::special::{ln_rising_excess, normal};

/// The standard normal density at zero.
const PEAK: f64 = 0.398_942_280_401_432_7;

/// A row's likelihood, and the derivatives of its logarithm.
pub struct Contribution<S: Simd> {
    /// Factors can be multiplied over several rows, which then share one logarithm.
    pub likelihood: Scaled<S>,
    /// With respect to η.
    pub slope: Lanes<S>,
    /// With respect to the logarithms of the extra parameters, or to the cuts below and above.
    pub extras: [Lanes<S>; 2],
}

impl Link {
    /// F(z), and the derivative of its logarithm.
    #[inline(always)]
    fn cdf<S: Simd>(self, z: Lanes<S>) -> (Scaled<S>, Lanes<S>) {
        let below = z.lt(0.0);
        match self {
            Self::Logit => {
                let odds = (-z.abs()).decay();
                let factor = 1.0 / (1.0 + odds);
                (Scaled { factor, exponent: z.min(0.0) }, below.select(factor, odds * factor))
            }
            Self::Probit => {
                let (ratio, exponent) = (normal::mills(z.abs()), -0.5 * z * z);
                let bell = exponent.decay();
                let factor = below.select(ratio, 1.0 - ratio * bell);
                let hazard = below.select(PEAK, PEAK * bell) / factor;
                (Scaled { factor, exponent: below.select(exponent, 0.0) }, hazard)
            }
        }
    }

    /// ln F(z) and ln F(−z), each to full relative precision, and then their derivatives in size.
    #[inline(always)]
    fn both_tails<S: Simd>(self, z: Lanes<S>) -> [Lanes<S>; 4] {
        let (small, hazard) = self.cdf(-z.abs());
        let mass = small.factor * small.exponent.decay();
        let ln_large = (-mass).ln_1p();
        let ln_small = if self == Self::Logit { ln_large + small.exponent } else { small.ln() };
        let (lower, upper) = z.lt(0.0).swap(ln_large, ln_small);
        let (rising, falling) = z.lt(0.0).swap(hazard * mass / (1.0 - mass), hazard);
        [lower, upper, rising, falling]
    }
}

impl Family {
    /// Takes what [`Self::row`] and [`Self::parameters`] give.
    #[inline(always)]
    pub(super) fn contribution<S: Simd>(
        self,
        eta: Lanes<S>,
        [y, second, side]: [Lanes<S>; 3],
        parameters: [Lanes<S>; 3],
    ) -> Contribution<S> {
        let [zero, one] = [Lanes::splat(eta.simd(), 0.0), Lanes::splat(eta.simd(), 1.0)];
        let (likelihood, slope, extras) = match self {
            Self::Binary(link) => {
                let (chance, hazard) = link.cdf(y * eta);
                (chance, y * hazard, [zero; 2])
            }
            Self::Binomial(link) => {
                let [lower, upper, rising, falling] = link.both_tails(eta);
                let exponent = y * lower + second * upper;
                (Scaled { factor: one, exponent }, y * rising - second * falling, [zero; 2])
            }
            Self::Poisson => {
                // Measured from the count's own logarithm, so that large counts cancel nothing.
                let (excess, counted) = (eta - second, y.max(1.0));
                let slope = y - counted - counted * excess.exp_m1();
                (Scaled { factor: one, exponent: y.mul_add(excess, slope) }, slope, [zero; 2])
            }
            Self::NegativeBinomial => {
                let [size, ln_size, _] = parameters;
                let [lower, upper, rising, falling] = Link::Logit.both_tails(eta - ln_size);
                let (slope, exponent) = (y * rising - size * falling, y * lower + size * upper);
                (Scaled { factor: one, exponent }, slope, [size * upper - slope, zero])
            }
            Self::StudentT => {
                let [precision, constant, df] = parameters;
                let z = (y - eta) * second * precision;
                let (growth, pull) = ((z * z / df).ln_1p(), (df + 1.0) * z / z.mul_add(z, df));
                let exponent = constant - 0.5 * (df + 1.0) * growth;
                let extras = [pull * z - 1.0, 0.5 * (pull * z - df * growth)];
                (Scaled { factor: one, exponent }, pull * second * precision, extras)
            }
            Self::Normal(_) => {
                let [precision, constant, _] = parameters;
                let (z, seen) = ((y - eta) * second * precision, side.equals(0.0));
                let mut likelihood = Scaled { factor: one, exponent: constant - 0.5 * z * z };
                let mut pull = z;
                if !seen.all() {
                    let (chance, hazard) = Link::Probit.cdf(-side * z);
                    (likelihood, pull) =
                        (likelihood.or(seen, chance), seen.select(z, side * hazard));
                }
                (likelihood, pull * second * precision, [pull * z - seen.select(1.0, 0.0), zero])
            }
            Self::Ordinal(link, _) => {
                // An interval is reflected to the lower half, where F keeps its relative precision.
                let (low, high) = (parameters[0] - eta, parameters[1] - eta);
                let flip = (low + high).gt(0.0);
                let (inner, inner_hazard) = link.cdf(flip.select(-low, high));
                let (outer, outer_hazard) = link.cdf(flip.select(-high, low));
                let ratio = outer.factor / inner.factor * (outer.exponent - inner.exponent).decay();
                let rest = (1.0 - ratio).max(0.0);
                let lost = outer_hazard * outer_hazard.lt(0.1 * FAR).select(ratio, 0.0);
                let (below, above) = flip.swap(lost / rest, inner_hazard / rest);
                (Scaled { factor: inner.factor * rest, ..inner }, below - above, [-below, above])
            }
        };
        Contribution { likelihood, slope, extras }
    }

    /// The mean and variance of a response, given the first two extra parameters.
    #[inline(always)]
    pub(super) fn moments<S: Simd>(
        self,
        eta: Lanes<S>,
        size: f64,
        [first, second]: [Lanes<S>; 2],
    ) -> [Lanes<S>; 2] {
        match self {
            Self::Binary(link) | Self::Binomial(link) => {
                let mean = size * link.cdf(eta).0.value();
                [mean, mean * link.cdf(-eta).0.value()]
            }
            Self::Poisson => [eta.exp(); 2],
            Self::NegativeBinomial => [eta.exp(), eta.exp() * (1.0 + eta.exp() / first)],
            Self::StudentT => [
                eta,
                first * first / size
                    * second.gt(2.0).select(second / (second - 2.0), f64::INFINITY),
            ],
            Self::Normal([lower, upper]) if !self.is_gaussian() => {
                censored_moments(eta, first / size.sqrt(), [lower, upper])
            }
            Self::Normal(_) | Self::Ordinal(..) => [eta, first * first / size],
        }
    }
}

/// ln(Γ(y + r)/Γ(r)), which the negative binomial's kernel leaves out as it does not involve η.
#[inline(always)]
pub fn ln_rising<S: Simd>(size: Lanes<S>, y: Lanes<S>) -> Lanes<S> {
    let (excess, base) = ln_rising_excess(size, y);
    y.mul_add(base.ln(), excess)
}

/// The moments of a normal variable that is clamped to some limits.
#[inline(always)]
fn censored_moments<S: Simd>(mean: Lanes<S>, sd: Lanes<S>, limits: [f64; 2]) -> [Lanes<S>; 2] {
    let [low, high] = [(limits[0] - mean) / sd, (limits[1] - mean) / sd];
    let (low, high) = (low.clamp(-38.0, 38.0), high.clamp(-38.0, 38.0));
    let (below, above) = (Link::Probit.cdf(low).0.value(), Link::Probit.cdf(-high).0.value());
    let (left, right) = (normal::density(low).value(), normal::density(high).value());
    let first = low * below + high * above + left - right;
    let inside = 1.0 - below - above + low * left - high * right;
    let second = low * low * below + high * high * above + inside;
    [
        sd.mul_add(first, mean).clamp(limits[0], limits[1]),
        sd * sd * (second - first * first).max(0.0),
    ]
}
