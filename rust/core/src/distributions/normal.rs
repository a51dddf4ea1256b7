//! The normal distribution, and normal data whose sd is known.

use std::f64::consts::TAU;

use super::elicit::{interval_arguments, interval_tail};
use super::summaries::{sample_mean, sum_squares};
use super::univariate::{Moments, Shared, Univariate, load, range};
use crate::batch::Domain::{Any, Count, Positive, Real, Spread};
use crate::batch::{Argument, Family, Rule};
use crate::error::Result;
use crate::random::{Stream, fill_normal};
use crate::simd::{Lanes, Scaled, Simd, simd};
use crate::special::{Tail, Target, normal};

const DATA: &[Argument] = &[Any.scalar("mean"), Count.scalar("n"), Positive.scalar("known_sd")];
const OBSERVED: &[Argument] = &[DATA[0], DATA[1], DATA[2], Any.scalar("sd")];

/// Parameters: `mu`, `sd`.
pub static NORMAL: Family = Family {
    name: "Normal",
    parameters: &[Real.scalar("mu"), Spread.scalar("sd")],
    derive: None,
    rules: &[
        Shared::<Normal, 2>::RULES,
        &[
            Rule::new("update", DATA, |block| block.map(update))
                .making(|| &NORMAL)
                .even_improper()
                .costing(8),
            Rule::new("evidence", DATA, |block| block.map(evidence)).costing(20),
            Rule::new("evidence_observed", OBSERVED, |block| block.map(observed_evidence))
                .costing(40),
            Rule::new("predictive", &[Positive.scalar("known_sd")], |block| {
                block.map(|[mu, sd, known_sd]| Ok([mu, sd.hypot(known_sd)]))
            })
            .making(|| &NORMAL),
            Rule::new("from_moments", &[Real.scalar("mean"), Positive.scalar("sd")], |block| {
                block.map::<2, 2>(Ok)
            })
            .constructing(|| &NORMAL),
            Rule::new("from_interval", &interval_arguments(Real), |block| {
                block.map(|[low, high, prob]| {
                    interval_tail(low, high, prob)
                        .map(|(_, score)| [low.midpoint(high), (0.5 * high - 0.5 * low) / score])
                })
            })
            .constructing(|| &NORMAL)
            .costing(200),
            Rule::new("from_var", &[Real.scalar("mu"), Positive.scalar("var")], |block| {
                block.map(|[mu, var]| Ok([mu, var.sqrt()]))
            })
            .constructing(|| &NORMAL),
        ],
    ],
};

/// Precisions add. Working from the tighter of prior and data avoids squaring either sd.
#[inline]
fn update([mu, sd, mean, n, known_sd]: [f64; 5]) -> Result<[f64; 2]> {
    let Some(mean) = sample_mean(mean, n)? else { return Ok([mu, sd]) };
    let (prior, data) = ((mu, sd), (mean, known_sd / n.sqrt()));
    let (tight, loose) = if prior.1 < data.1 { (prior, data) } else { (data, prior) };
    let ratio = (tight.1 / loose.1).powi(2);
    Ok([tight.0 + (loose.0 - tight.0) * (ratio / (1.0 + ratio)), tight.1 / (1.0 + ratio).sqrt()])
}

/// The log density of the sample mean.
fn evidence([mu, sd, mean, n, known_sd]: [f64; 5]) -> Result<[f64; 1]> {
    let spread = sd.hypot(known_sd / n.sqrt());
    Ok([sample_mean(mean, n)?
        .map_or(0.0, |mean| -0.5 * (((mean - mu) / spread).powi(2) + TAU.ln()) - spread.ln())])
}

/// The log density of the observations: that of their mean, and of their deviations from it.
fn observed_evidence([mu, sd, mean, n, known_sd, sample_sd]: [f64; 6]) -> Result<[f64; 1]> {
    let ([of_mean], squares) =
        (evidence([mu, sd, mean, n, known_sd])?, sum_squares(sample_sd / known_sd, n)?);
    Ok([if n > 0.0 {
        of_mean - (n - 1.0) * (0.5 * TAU.ln() + known_sd.ln()) - 0.5 * (n.ln() + squares)
    } else {
        0.0
    }])
}

pub struct Normal;

impl Univariate<2> for Normal {
    const COST: usize = 3;

    #[inline(always)]
    fn support<S: Simd>(parameters: &[Lanes<S>; 2]) -> [Lanes<S>; 2] {
        range(parameters[0], f64::NEG_INFINITY, f64::INFINITY)
    }

    #[simd]
    fn tails<S: Simd>(_: S, rows: &[([Lanes<S>; 2], Lanes<S>)]) -> Vec<Tail<S>> {
        let mut tails = Vec::with_capacity(rows.len());
        for &([mu, sd], x) in rows {
            tails.push(normal::tail((x - mu) / sd));
        }
        tails
    }

    #[inline(always)]
    fn density<S: Simd>(_: S, &[mu, sd]: &[Lanes<S>; 2], x: Lanes<S>) -> Scaled<S> {
        normal::density((x - mu) / sd).over(sd)
    }

    #[simd]
    fn quantiles<S: Simd>(
        _: S,
        parameters: &[[Lanes<S>; 2]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>> {
        let mut points = Vec::with_capacity(targets.len());
        for (&[mu, sd], &target) in parameters.iter().zip(targets) {
            points.push(normal::quantile(target).mul_add(sd, mu));
        }
        points
    }

    #[simd]
    fn sample<S: Simd>(stream: &mut Stream<S>, [mu, sd]: [&[f64]; 2], out: &mut [f64]) {
        fill_normal(stream, out);
        for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
            let [z, mu, sd] = load(stream.simd(), [out, mu, sd], start);
            z.mul_add(sd, mu).store(&mut out[start..]);
        }
    }

    #[inline]
    fn moments([mu, sd]: [f64; 2]) -> Moments {
        Moments { mean: mu, var: sd * sd, sd, mode: mu }
    }
}
