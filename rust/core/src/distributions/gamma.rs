//! The gamma distribution, with density rateᵅ x^(α − 1) e^(−rate·x)/Γ(α), and Poisson data.

use super::discrete::{NEGATIVE_BINOMIAL, negative_binomial};
use super::elicit::{POSITIVE_MOMENTS, gamma_shape, interval_arguments};
use super::univariate::{Moments, Shared, Univariate, power_limit, range};
use super::{INVERSE_GAMMA, shortest};
use crate::batch::Domain::{Count, NonNegative, Positive};
use crate::batch::{Argument, Block, Family, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::{Stream, fill_gamma_with};
use crate::simd::{Lanes, Scaled, Simd, simd};
use crate::special::gamma;
use crate::special::{Tail, Target};

const DATA: &[Argument] = &[Count.scalar("count"), NonNegative.scalar("exposure")];

/// Parameters: `alpha`, `rate`.
pub static GAMMA: Family = Family {
    name: "Gamma",
    parameters: &[Positive.scalar("alpha"), Positive.scalar("rate")],
    derive: None,
    rules: &[
        Shared::<Gamma, 2>::RULES,
        &[
            Rule::new("update", DATA, |block| block.map(update)).making(|| &GAMMA).even_improper(),
            Rule::new("evidence", DATA, evidence).costing(25),
            Rule::new("predictive", &[NonNegative.scalar("exposure")], |block| {
                block.map(|[alpha, rate, exposure]| Ok([alpha, alpha * (exposure / rate)]))
            })
            .making(|| &NEGATIVE_BINOMIAL),
            Rule::new("from_moments", POSITIVE_MOMENTS, |block| {
                block.map(|[mean, sd]| Ok([(mean / sd).powi(2), mean / sd / sd]))
            })
            .constructing(|| &GAMMA),
            Rule::new("from_interval", &interval_arguments(Positive), |block| {
                block.map(|[low, high, prob]| {
                    gamma_shape(low, high, prob).map(|[alpha, upper]| [alpha, upper / high])
                })
            })
            .constructing(|| &GAMMA)
            .costing(10_000),
            Rule::new(
                "from_scale",
                &[Positive.scalar("alpha"), Positive.scalar("scale")],
                |block| block.map(|[alpha, scale]| Ok([alpha, 1.0 / scale])),
            )
            .constructing(|| &GAMMA),
            Rule::new("chi_square", &[Positive.scalar("df")], |block| {
                block.map(|[df]| Ok([0.5 * df, 0.5]))
            })
            .constructing(|| &GAMMA),
            Rule::new("scale", &[], |block| block.map(|[_, rate]| Ok([1.0 / rate])))
                .even_improper(),
            Rule::new("inverse", &[], |block| block.map::<2, 2>(Ok))
                .making(|| &INVERSE_GAMMA)
                .even_improper(),
        ],
    ],
};

#[inline]
fn update([alpha, rate, count, exposure]: [f64; 4]) -> Result<[f64; 2]> {
    if count > 0.0 && exposure == 0.0 {
        let error = invalid!("count is {} although exposure is 0", Number(count));
        return Err(error.remedy("events need some time or size to happen in"));
    }
    Ok([alpha + count, rate + exposure])
}

fn evidence(block: &mut Block<'_>) -> Result<()> {
    block.map(|inputs| update(inputs).map(|_| []))?;
    let [alpha, rate, count, exposure] = block.columns();
    block.outputs[0]
        .copy_from_slice(&negative_binomial::ln_pmf([&alpha, &rate, &exposure], &count));
    Ok(())
}

pub struct Gamma;

impl Univariate<2> for Gamma {
    const COST: usize = 15;

    #[inline(always)]
    fn support<S: Simd>(parameters: &[Lanes<S>; 2]) -> [Lanes<S>; 2] {
        range(parameters[0], 0.0, f64::INFINITY)
    }

    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[([Lanes<S>; 2], Lanes<S>)]) -> Vec<Tail<S>> {
        gamma::scaled_tails::<S, false>(simd, rows)
    }

    #[simd]
    fn density<S: Simd>(_: S, &[alpha, rate]: &[Lanes<S>; 2], x: Lanes<S>) -> Scaled<S> {
        gamma::density::<S, false>(alpha, rate, x)
    }

    fn density_outside([alpha, rate]: [f64; 2], x: f64) -> f64 {
        if x == 0.0 { power_limit(alpha, rate) } else { 0.0 }
    }

    #[simd]
    fn quantiles<S: Simd>(
        simd: S,
        parameters: &[[Lanes<S>; 2]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>> {
        let mut points = Vec::with_capacity(targets.len());
        for (z, &[_, rate]) in
            gamma::quantiles(simd, parameters, targets).into_iter().zip(parameters)
        {
            points.push(z.over(rate).value());
        }
        points
    }

    #[simd]
    fn sample<S: Simd>(stream: &mut Stream<S>, [alpha, rate]: [&[f64]; 2], out: &mut [f64]) {
        let simd = stream.simd();
        fill_gamma_with(
            stream,
            alpha,
            out,
            #[inline(always)]
            |start, z| z.over(Lanes::load(simd, &rate[start..])),
        );
    }

    fn shortest(parameters: [&[f64]; 2], prob: &[f64]) -> Option<[Vec<f64>; 2]> {
        Some(shortest::gamma(parameters, prob))
    }

    #[inline]
    fn moments([alpha, rate]: [f64; 2]) -> Moments {
        let mean = alpha / rate;
        Moments {
            mean,
            var: mean / rate,
            sd: alpha.sqrt() / rate,
            mode: (alpha - 1.0).max(0.0) / rate,
        }
    }
}
