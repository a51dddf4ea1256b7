//! A Poisson count whose mean is gamma, with variance μ + μ²/α.

use super::shared::{Counts, Discrete};
use crate::batch::Domain::{NonNegative, Positive};
use crate::batch::Family;
use crate::distributions::Gamma;
use crate::distributions::univariate::{Moments, Scale, Side, Slices, Univariate, load};
use crate::random::{Stream, fill_poisson};
use crate::simd::{Lanes, Mask, Scaled, Simd, dispatch, simd};
use crate::special::{beta, gamma};

/// Parameters: `alpha`, `mu`.
pub static NEGATIVE_BINOMIAL: Family = Family {
    name: "NegativeBinomial",
    parameters: &[Positive.scalar("alpha"), NonNegative.scalar("mu")],
    derive: None,
    rules: &[Counts::<NegativeBinomial, 2>::RULES],
};

/// The log probability of counts, from a gamma prior's (α, rate) and an exposure.
///
/// By Bayes' law it is likelihood × prior/posterior at any rate. At the posterior mean all three
/// are gamma densities of moderate size, so nothing large cancels at any count.
pub fn ln_pmf(parameters: [&[f64]; 3], counts: &[f64]) -> Vec<f64> {
    #[simd]
    fn each<S: Simd>(simd: S, [alpha, rate, exposure]: [&[f64]; 3], out: &mut [f64]) {
        for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
            let [alpha, rate, exposure, count] = load(simd, [alpha, rate, exposure, out], start);
            // In units where the posterior's rate is 1.
            let (shape, total) = (alpha + count, rate + exposure);
            let prior = gamma::density::<S, false>(alpha, rate / total, shape);
            let likelihood = gamma::density::<S, false>(
                count + 1.0,
                Lanes::splat(simd, 1.0),
                exposure / total * shape,
            );
            let posterior = gamma::density::<S, false>(shape, Lanes::splat(simd, 1.0), shape);
            let ln_pmf = prior.ln() + likelihood.ln() - posterior.ln();
            count
                .gt(0.0)
                .select(ln_pmf, 0.0 - alpha * (exposure / rate).ln_1p())
                .store(&mut out[start..]);
        }
    }
    let mut out = counts.to_vec();
    dispatch!(simd => each(simd, parameters, &mut out));
    out
}

struct NegativeBinomial;

/// P(X ≤ k) is the lower tail of Beta(α, k + 1) at the odds α/μ.
#[simd]
fn tails<S: Simd>(simd: S, columns: [&[f64]; 3], side: Side, scale: Scale) -> Vec<f64> {
    let (mut out, mut positions) = (vec![0.0; columns[0].len()], Vec::new());
    for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
        let [alpha, mu, count] = load(simd, columns, start);
        positions.push((
            [alpha.min(1e300), count.min(1e300) + 1.0],
            Scaled::plain(alpha.min(1e300)).over(mu),
        ));
    }
    let upper = Mask::splat(simd, side == Side::Upper);
    for (tail, out) in beta::tails_at(simd, &positions, beta::tails)
        .into_iter()
        .zip(out.chunks_mut(Lanes::<S>::LEN))
    {
        if scale == Scale::Log { tail.ln_probability(upper) } else { tail.probability(upper) }
            .store(out);
    }
    out
}

fn combine([alpha, mu]: [&[f64]; 2], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    alpha.iter().zip(mu).map(|(&alpha, &mu)| function(alpha, mu)).collect()
}

impl Discrete<2> for NegativeBinomial {
    const COST: usize = 40;

    fn largest([_, mu]: [f64; 2]) -> f64 {
        if mu > 0.0 { f64::INFINITY } else { 0.0 }
    }

    fn ln_pmf([alpha, mu]: [&[f64]; 2], counts: &[f64]) -> Vec<f64> {
        ln_pmf([alpha, alpha, mu], counts)
    }

    fn tails([alpha, mu]: [&[f64]; 2], counts: &[f64], side: Side, scale: Scale) -> Vec<f64> {
        dispatch!(simd => tails(simd, [alpha, mu, counts], side, scale))
    }

    fn guesses(parameters: [&[f64]; 2], tails: &[f64], side: Side) -> Vec<f64> {
        // A shifted gamma with the same three moments.
        let shapes = combine(parameters, |alpha, mu| {
            4.0 * mu * (1.0 + mu / alpha) / (1.0 + 2.0 * mu / alpha).powi(2)
        });
        let rates = combine(parameters, |alpha, mu| 2.0 / (1.0 + 2.0 * mu / alpha));
        let points = Gamma::points([&shapes, &rates], tails, side);
        points
            .iter()
            .zip(combine(parameters, |alpha, mu| mu / (1.0 + 2.0 * mu / alpha)))
            .map(|(point, shift)| point - shift)
            .collect()
    }

    fn sample<S: Simd>(
        stream: &mut Stream<S>,
        parameters @ [alpha, _]: [&[f64]; 2],
        out: &mut [f64],
    ) {
        Gamma::sample(stream, [alpha, &combine(parameters, |alpha, mu| alpha / mu)], out);
        fill_poisson(stream, out);
    }

    fn moments([alpha, mu]: [f64; 2]) -> Moments {
        let var = mu + mu * (mu / alpha);
        Moments {
            mean: mu,
            var,
            sd: var.sqrt(),
            mode: (mu * ((alpha - 1.0) / alpha)).floor().max(0.0),
        }
    }
}
