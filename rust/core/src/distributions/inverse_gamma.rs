//! The reciprocal of a gamma variable, and normal data whose mean is known.

use super::elicit::{POSITIVE_MOMENTS, gamma_shape, interval_arguments};
use super::summaries::{sample_mean, sum_squares};
use super::univariate::{Moments, Shared, Univariate, range};
use super::{GAMMA, STUDENT_T, shortest};
use crate::batch::Domain::{Any, Count, NonNegative, Positive, Real};
use crate::batch::{Argument, Family, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::{Stream, fill_gamma_with};
use crate::simd::{Lanes, Scaled, Simd, simd};
use crate::special::{Tail, Target, gamma, rising_parts};

const DATA: &[Argument] = &[NonNegative.scalar("sum_squares"), Count.scalar("n")];
const OBSERVED: &[Argument] =
    &[Any.scalar("mean"), Any.scalar("sd"), Count.scalar("n"), Real.scalar("known_mean")];

/// Parameters: `alpha`, `scale`.
pub static INVERSE_GAMMA: Family = Family {
    name: "InverseGamma",
    parameters: &[Positive.scalar("alpha"), Positive.scalar("scale")],
    derive: None,
    rules: &[
        Shared::<InverseGamma, 2>::RULES,
        &[
            Rule::new("update", DATA, |block| block.map(update))
                .making(|| &INVERSE_GAMMA)
                .even_improper(),
            Rule::new("update_observed", OBSERVED, |block| {
                block.map(|inputs| update(about_known_mean(inputs)?))
            })
            .making(|| &INVERSE_GAMMA)
            .even_improper(),
            Rule::new("evidence", DATA, |block| block.map(evidence)).costing(100),
            Rule::new("evidence_observed", OBSERVED, |block| {
                block.map(|inputs| evidence(about_known_mean(inputs)?))
            })
            .costing(100),
            Rule::new("predictive", &[Real.scalar("known_mean")], |block| {
                block.map(|[alpha, scale, mean]| Ok([2.0 * alpha, mean, (scale / alpha).sqrt()]))
            })
            .making(|| &STUDENT_T),
            Rule::new("from_moments", POSITIVE_MOMENTS, |block| {
                block.map(|[mean, sd]| {
                    let excess = (mean / sd).powi(2);
                    Ok([excess + 2.0, mean * (excess + 1.0)])
                })
            })
            .constructing(|| &INVERSE_GAMMA),
            Rule::new("from_interval", &interval_arguments(Positive), |block| {
                block.map(|[low, high, prob]| {
                    gamma_shape(low, high, prob).map(|[alpha, upper]| [alpha, upper * low])
                })
            })
            .constructing(|| &INVERSE_GAMMA)
            .costing(10_000),
            Rule::new(
                "inverse_chi_square",
                &[Positive.scalar("df"), Positive.scalar("variance")],
                |block| block.map(|[df, variance]| Ok([0.5 * df, 0.5 * df * variance])),
            )
            .constructing(|| &INVERSE_GAMMA),
            Rule::new("inverse", &[], |block| block.map::<2, 2>(Ok))
                .making(|| &GAMMA)
                .even_improper(),
        ],
    ],
};

#[inline]
fn update([alpha, scale, sum_squares, n]: [f64; 4]) -> Result<[f64; 2]> {
    if sum_squares > 0.0 && n == 0.0 {
        return Err(invalid!("sum_squares is {} although n is 0", Number(sum_squares)));
    }
    Ok([alpha + 0.5 * n, scale + 0.5 * sum_squares])
}

/// The log density of n normal values with this sum of squares.
pub fn evidence(inputs @ [alpha, scale, sum_squares, n]: [f64; 4]) -> Result<[f64; 1]> {
    let ([_, updated], [excess, base]) = (update(inputs)?, rising_parts(alpha, 0.5 * n));
    let misfit = alpha * (0.5 * sum_squares / scale).ln_1p();
    Ok([excess + 0.5 * n * (base / updated / std::f64::consts::TAU).ln() - misfit])
}

#[inline]
fn about_known_mean([alpha, scale, mean, sd, n, known_mean]: [f64; 6]) -> Result<[f64; 4]> {
    let gap = sample_mean(mean, n)?.map_or(0.0, |mean| mean - known_mean);
    Ok([alpha, scale, sum_squares(sd, n)? + n * gap * gap, n])
}

pub struct InverseGamma;

impl Univariate<2> for InverseGamma {
    const COST: usize = 15;

    #[inline(always)]
    fn support<S: Simd>(parameters: &[Lanes<S>; 2]) -> [Lanes<S>; 2] {
        range(parameters[0], 0.0, f64::INFINITY)
    }

    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[([Lanes<S>; 2], Lanes<S>)]) -> Vec<Tail<S>> {
        gamma::scaled_tails::<S, true>(simd, rows)
    }

    #[simd]
    fn density<S: Simd>(_: S, &[alpha, scale]: &[Lanes<S>; 2], x: Lanes<S>) -> Scaled<S> {
        gamma::density::<S, true>(alpha, scale, x)
    }

    #[simd]
    fn quantiles<S: Simd>(
        simd: S,
        parameters: &[[Lanes<S>; 2]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>> {
        let (mut mirrored, mut points) = (targets.to_vec(), Vec::with_capacity(targets.len()));
        for target in &mut mirrored {
            target.upper = !target.upper;
        }
        for (z, &[_, scale]) in
            gamma::quantiles(simd, parameters, &mirrored).into_iter().zip(parameters)
        {
            points.push(z.under(scale).value());
        }
        points
    }

    #[simd]
    fn sample<S: Simd>(stream: &mut Stream<S>, [alpha, scale]: [&[f64]; 2], out: &mut [f64]) {
        let simd = stream.simd();
        fill_gamma_with(
            stream,
            alpha,
            out,
            #[inline(always)]
            |start, z| z.under(Lanes::load(simd, &scale[start..])),
        );
    }

    fn shortest(parameters: [&[f64]; 2], prob: &[f64]) -> Option<[Vec<f64>; 2]> {
        Some(shortest::inverse_gamma(parameters, prob))
    }

    #[inline]
    fn moments([alpha, scale]: [f64; 2]) -> Moments {
        let mean = if alpha > 1.0 { scale / (alpha - 1.0) } else { f64::INFINITY };
        let (var, sd) = if alpha > 2.0 {
            (mean * (mean / (alpha - 2.0)), mean / (alpha - 2.0).sqrt())
        } else {
            (f64::INFINITY, f64::INFINITY)
        };
        Moments { mean, var, sd, mode: scale / (alpha + 1.0) }
    }
}
