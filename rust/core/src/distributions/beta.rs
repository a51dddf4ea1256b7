//! The beta distribution, with density x^(α − 1) (1 − x)^(β − 1)/B(α, β), and binomial data.

use super::univariate::{Moments, Shared, Univariate, power_limit, range};
use crate::batch::Domain::{Count, Positive};
use crate::batch::{Argument, Family, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::{Stream, fill_beta};
use crate::simd::{Lanes, Mask, Scaled, Simd, simd};
use crate::special::beta::{self, Point};
use crate::special::{Tail, Target};

const TRIALS: &[Argument] = &[Count.scalar("successes"), Count.scalar("trials")];
const FAILURES: &[Argument] = &[Count.scalar("successes"), Count.scalar("failures")];

/// Parameters: `alpha`, `beta`.
pub static BETA: Family = Family {
    name: "Beta",
    parameters: &[Positive.scalar("alpha"), Positive.scalar("beta")],
    derive: None,
    rules: &[
        Shared::<Beta, 2>::RULES,
        &[
            Rule::new("update", TRIALS, |block| block.map(|[a, b, s, n]| Ok([a + s, b + failures(s, n)?]))).making(|| &BETA),
            Rule::new("update_failures", FAILURES, |block| block.map(|[a, b, s, f]| Ok([a + s, b + f]))).making(|| &BETA),
        ],
    ],
};

#[inline]
fn failures(successes: f64, trials: f64) -> Result<f64> {
    if successes <= trials {
        return Ok(trials - successes);
    }
    let error = invalid!("successes ({}) is more than trials ({})", Number(successes), Number(trials));
    Err(error.remedy("check their order, or pass failures= if that is what you have"))
}

/// Shapes with a finite sum. Scaling two vast shapes leaves the distribution a step at its mean.
#[inline(always)]
pub fn tame<S: Simd>(&[a, b]: &[Lanes<S>; 2]) -> [Lanes<S>; 2] {
    let scale = a.min(b).gt(1e290).select(2f64.powi(-64), 1.0);
    [(a * scale).max(f64::MIN_POSITIVE), (b * scale).max(f64::MIN_POSITIVE)]
}

#[inline(always)]
fn point<S: Simd>(parameters: &[Lanes<S>; 2], x: Lanes<S>) -> Point<S> {
    let [a, b] = tame(parameters);
    Point { a, b, x, y: 1.0 - x, active: Mask::splat(x.simd(), true) }
}

pub struct Beta;

impl Univariate<2> for Beta {
    const COST: usize = 25;

    #[inline(always)]
    fn support<S: Simd>(parameters: &[Lanes<S>; 2]) -> [Lanes<S>; 2] {
        range(parameters[0], 0.0, 1.0)
    }

    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[([Lanes<S>; 2], Lanes<S>)]) -> Vec<Tail<S>> {
        let mut points = Vec::with_capacity(rows.len());
        for (parameters, x) in rows {
            points.push(point(parameters, *x));
        }
        beta::tails(simd, &points)
    }

    #[simd]
    fn density<S: Simd>(_: S, parameters: &[Lanes<S>; 2], x: Lanes<S>) -> Scaled<S> {
        let point = point(parameters, x);
        let ([first, second], peak) = (point.ratios(), beta::peak(point.a, point.b));
        let exponent = first.exponent(-1.0) + second.exponent(-1.0) + peak.exponent;
        Scaled { factor: peak.factor * (point.a + point.b), exponent }
    }

    fn density_outside([a, b]: [f64; 2], x: f64) -> f64 {
        match x {
            0.0 => power_limit(a, b),
            1.0 => power_limit(b, a),
            _ => 0.0,
        }
    }

    #[simd]
    fn quantiles<S: Simd>(simd: S, parameters: &[[Lanes<S>; 2]], targets: &[Target<S>]) -> Vec<Lanes<S>> {
        let (mut shapes, mut points) = (Vec::with_capacity(targets.len()), Vec::with_capacity(targets.len()));
        for row in parameters {
            shapes.push(tame(row));
        }
        for odds in beta::quantile_odds(simd, &shapes, targets) {
            points.push(beta::from_odds(odds.value()));
        }
        points
    }

    fn sample<S: Simd>(stream: &mut Stream<S>, [alpha, beta]: [&[f64]; 2], out: &mut [f64]) {
        fill_beta(stream, alpha, beta, out);
    }

    #[inline]
    fn moments([a, b]: [f64; 2]) -> Moments {
        // Halving keeps the sum of vast shapes finite.
        let half = if a.max(b) > 1.0 { 0.5 } else { 1.0 };
        let total = half * a + half * b;
        let (mean, rest, shrink) = (half * a / total, half * b / total, half / (total + half));
        let mode = match (a, b) {
            _ if a > 1.0 && b > 1.0 => half * (a - 1.0) / (half * (a - 1.0) + half * (b - 1.0)),
            (..1.0, ..1.0) | (1.0, 1.0) => f64::NAN,
            _ => f64::from(a > b),
        };
        Moments { mean, var: mean * rest * shrink, sd: (mean * rest).sqrt() * shrink.sqrt(), mode }
    }
}
