//! The operations that every distribution of one count shares.

use std::marker::PhantomData;

use crate::batch::{Block, Rule};
use crate::distributions::NORMAL;
use crate::distributions::univariate::{
    COVERAGE, ENDS, LEVEL, Moments, POINT, Scale, Side, normal_approximation, require_answers,
    slices,
};
use crate::error::Result;
use crate::random::Stream;
use crate::simd::{Simd, dispatch};

/// A tail within this relative distance of a probability reaches it, so that exact ties survive rounding.
const TIE: f64 = 1e-13;

/// A family on 0, 1, 2, … with `P` parameters.
pub trait Discrete<const P: usize> {
    /// The rough time for one tail, in nanoseconds.
    const COST: usize;

    /// The largest count that can occur.
    fn largest(parameters: [f64; P]) -> f64;
    /// For counts that can occur.
    fn ln_pmf(parameters: [&[f64]; P], counts: &[f64]) -> Vec<f64>;
    /// P(X ≤ k) or P(X > k), for counts below the largest.
    fn tails(parameters: [&[f64]; P], counts: &[f64], side: Side, scale: Scale) -> Vec<f64>;
    /// The quantiles of a continuous distribution with the same moments.
    fn guesses(parameters: [&[f64]; P], tails: &[f64], side: Side) -> Vec<f64>;
    fn sample<S: Simd>(stream: &mut Stream<S>, parameters: [&[f64]; P], out: &mut [f64]);
    fn moments(parameters: [f64; P]) -> Moments;
}

/// The rules of a [`Discrete`] family.
pub struct Counts<F, const P: usize>(PhantomData<F>);

impl<F: Discrete<P>, const P: usize> Counts<F, P> {
    pub const RULES: &[Rule] = &[
        Rule::new("pmf", POINT, |block| {
            Self::fill(block, |parameters, x| {
                Self::ln_pmf(parameters, x).into_iter().map(f64::exp).collect()
            })
        })
        .costing(60),
        Rule::new("logpmf", POINT, |block| Self::fill(block, Self::ln_pmf)).costing(60),
        Rule::new("cdf", POINT, |block| {
            Self::fill(block, |parameters, x| Self::tails(parameters, x, Side::Lower, Scale::Plain))
        })
        .costing(F::COST),
        Rule::new("sf", POINT, |block| {
            Self::fill(block, |parameters, x| Self::tails(parameters, x, Side::Upper, Scale::Plain))
        })
        .costing(F::COST),
        Rule::new("logcdf", POINT, |block| {
            Self::fill(block, |parameters, x| Self::tails(parameters, x, Side::Lower, Scale::Log))
        })
        .costing(F::COST),
        Rule::new("logsf", POINT, |block| {
            Self::fill(block, |parameters, x| Self::tails(parameters, x, Side::Upper, Scale::Log))
        })
        .costing(F::COST),
        Rule::new("ppf", LEVEL, |block| {
            Self::fill(block, |parameters, q| Self::quantiles(parameters, q, Side::Lower))
        })
        .costing(4 * F::COST),
        Rule::new("isf", LEVEL, |block| {
            Self::fill(block, |parameters, q| Self::quantiles(parameters, q, Side::Upper))
        })
        .costing(4 * F::COST),
        Rule::new("interval", COVERAGE, Self::interval).giving(ENDS).costing(8 * F::COST),
        Rule::new("hdi", COVERAGE, Self::shortest).giving(ENDS).costing(20_000 + 50 * F::COST),
        Rule::new("mean", &[], |block| block.map(|parameters| Ok([F::moments(parameters).mean]))),
        Rule::new("var", &[], |block| block.map(|parameters| Ok([F::moments(parameters).var]))),
        Rule::new("std", &[], |block| block.map(|parameters| Ok([F::moments(parameters).sd]))),
        Rule::new("mode", &[], |block| block.map(|parameters| Ok([F::moments(parameters).mode]))),
        Rule::new("normal_approximation", &[], |block| {
            block.map(|parameters| normal_approximation(F::moments(parameters)))
        })
        .making(|| &NORMAL),
        Rule::new("sample", &[], Self::sample).costing(20),
    ];

    fn fill(
        block: &mut Block<'_>,
        function: impl Fn([&[f64]; P], &[f64]) -> Vec<f64>,
    ) -> Result<()> {
        let x = block.column(P);
        let values = function(slices(&block.columns()), &x);
        block.outputs[0].copy_from_slice(&values);
        require_answers(block, &x)
    }

    /// `edge`'s answer for each point that it knows, given the largest count, and `inner`'s for the rest.
    fn piecewise(
        parameters: [&[f64]; P],
        x: &[f64],
        edge: impl Fn(f64, f64) -> Option<f64>,
        inner: impl Fn([&[f64]; P], &[f64]) -> Vec<f64>,
    ) -> Vec<f64> {
        let known = |k: usize| {
            if x[k].is_nan() {
                Some(f64::NAN)
            } else {
                edge(x[k], F::largest(parameters.map(|column| column[k])))
            }
        };
        let rest: Vec<usize> = (0..x.len()).filter(|&k| known(k).is_none()).collect();
        let pick = |values: &[f64]| rest.iter().map(|&k| values[k]).collect::<Vec<_>>();
        let mut found = inner(slices(&parameters.map(pick)), &pick(x)).into_iter();
        (0..x.len()).filter_map(|k| known(k).or_else(|| found.next())).collect()
    }

    fn ln_pmf(parameters: [&[f64]; P], x: &[f64]) -> Vec<f64> {
        let impossible = |x: f64, largest| {
            (x < 0.0 || x > largest || x.fract() != 0.0).then_some(f64::NEG_INFINITY)
        };
        Self::piecewise(parameters, x, impossible, F::ln_pmf)
    }

    fn tails(parameters: [&[f64]; P], x: &[f64], side: Side, scale: Scale) -> Vec<f64> {
        let edge = |x: f64, largest| {
            let tail = f64::from((x < 0.0) == (side == Side::Upper));
            (x < 0.0 || x >= largest).then(|| if scale == Scale::Log { tail.ln() } else { tail })
        };
        Self::piecewise(
            parameters,
            &x.iter().map(|x| x.floor()).collect::<Vec<_>>(),
            edge,
            |parameters, counts| F::tails(parameters, counts, side, scale),
        )
    }

    /// The smallest count whose lower tail reaches a probability, or whose upper tail is within it.
    fn quantiles(parameters: [&[f64]; P], probabilities: &[f64], side: Side) -> Vec<f64> {
        let edge = |q: f64, largest| {
            (q == 0.0 || q == 1.0 || largest == 0.0)
                .then_some(if (q == 0.0) == (side == Side::Lower) { 0.0 } else { largest })
        };
        Self::piecewise(parameters, probabilities, edge, |parameters, q| {
            // The answer is above `low` and at most `high`. Steps from the guess double until they cross it.
            let mut points: Vec<f64> = F::guesses(parameters, q, side)
                .iter()
                .map(|&guess| if guess > 0.0 { guess.round().min(f64::MAX) } else { 0.0 })
                .collect();
            let (mut low, mut steps) = (vec![-1.0; q.len()], vec![1.0; q.len()]);
            let mut high: Vec<f64> =
                (0..q.len()).map(|k| F::largest(parameters.map(|column| column[k]))).collect();
            let mut open: Vec<usize> = (0..q.len()).collect();
            while !open.is_empty() {
                let pick = |values: &[f64]| open.iter().map(|&k| values[k]).collect::<Vec<_>>();
                let mut tails =
                    Self::tails(slices(&parameters.map(pick)), &pick(&points), side, Scale::Plain)
                        .into_iter();
                open.retain(|&k| {
                    let (tail, slack) =
                        (tails.next().unwrap_or(f64::NAN), TIE * q[k].min(1.0 - q[k]));
                    let reached = if side == Side::Lower {
                        tail >= q[k] - slack
                    } else {
                        tail <= q[k] + slack
                    };
                    if reached {
                        high[k] = points[k].min(high[k])
                    } else {
                        low[k] = points[k]
                    }
                    steps[k] = (points[k] * f64::EPSILON).ceil().max(steps[k]);
                    let stride = points[k] + if reached { -steps[k] } else { steps[k] };
                    steps[k] *= 2.0;
                    points[k] = if low[k] < stride && stride < high[k] {
                        stride
                    } else {
                        low[k].midpoint(high[k]).floor()
                    };
                    low[k] < points[k] && points[k] < high[k]
                });
            }
            high
        })
    }

    fn interval(block: &mut Block<'_>) -> Result<()> {
        let (parameters, tails) = (
            block.columns(),
            block.column(P).iter().map(|prob| 0.5 * (1.0 - prob)).collect::<Vec<_>>(),
        );
        for (side, out) in [Side::Lower, Side::Upper].into_iter().zip(&mut block.outputs) {
            out.copy_from_slice(&Self::quantiles(slices(&parameters), &tails, side));
        }
        Ok(())
    }

    /// The fewest consecutive counts that hold a probability, and of those the most probable.
    fn shortest(block: &mut Block<'_>) -> Result<()> {
        let (columns, probs) = (block.columns::<P>(), block.column(P));
        for (k, &prob) in probs.iter().enumerate() {
            let parameters = columns.each_ref().map(|column| &column[k..=k]);
            let tail = |x, side| Self::tails(parameters, &[x], side, Scale::Plain)[0];
            let quantile = |q: f64, side| Self::quantiles(parameters, &[q.max(0.0)], side)[0];
            let high = |low: f64| {
                quantile(1.0 - prob - tail(low - 1.0, Side::Lower), Side::Upper).max(low)
            };
            let ln_pmf = |x| Self::ln_pmf(parameters, &[x])[0];
            let last = quantile(1.0 - prob, Side::Lower).min(f64::MAX);
            let [mut left, mut right] = [-1.0, last];
            while let middle = f64::midpoint(left, right).floor()
                && left < middle
                && middle < right
            {
                *(if ln_pmf(middle) < ln_pmf(high(middle) + 1.0) {
                    &mut left
                } else {
                    &mut right
                }) = middle;
            }
            let lows = [0.0, right - 1.0, right, right + 1.0, right + 2.0, last]
                .map(|low| low.clamp(0.0, last));
            let ranked = lows.map(|low| (high(low), low)).map(|(high, low)| {
                [high - low, tail(low - 1.0, Side::Lower) + tail(high, Side::Upper), low, high]
            });
            let [.., low, high] = ranked
                .into_iter()
                .reduce(|best, other| if other[..2] < best[..2] { other } else { best })
                .unwrap_or_default();
            (block.outputs[0][k], block.outputs[1][k]) = (low, high);
        }
        Ok(())
    }

    fn sample(block: &mut Block<'_>) -> Result<()> {
        let parameters = block.columns::<P>();
        dispatch!(simd => F::sample(&mut block.stream(simd), slices(&parameters), block.outputs[0]));
        Ok(())
    }
}
