//! The beta distribution, with density x^(α − 1) (1 − x)^(β − 1)/B(α, β), and binomial data.

use super::discrete::{BETA_BINOMIAL, beta_binomial};
use super::elicit::{LN_SHAPES, interval_arguments, interval_tail};
use super::shortest;
use super::univariate::{Moments, Shared, Side, Univariate, power_limit, range};
use crate::batch::Domain::{Count, OpenProbability, Positive};
use crate::batch::{Argument, Block, Family, Rule};
use crate::error::{Number, Result, invalid};
use crate::random::{Stream, fill_beta};
use crate::roots::Bracket;
use crate::simd::{Lanes, Mask, Scaled, Simd, dispatch, simd};
use crate::special::beta::{self, Point};
use crate::special::{Tail, Target, ln_multinomial};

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
            Rule::new("update", TRIALS, |block| {
                block.map(|[a, b, s, n]| Ok([a + s, b + failures(s, n)?]))
            })
            .making(|| &BETA),
            Rule::new("update_failures", FAILURES, |block| {
                block.map(|[a, b, s, f]| Ok([a + s, b + f]))
            })
            .making(|| &BETA),
            Rule::new("evidence", TRIALS, |block| evidence(block, failures)).costing(100),
            Rule::new("evidence_failures", FAILURES, |block| evidence(block, |_, f| Ok(f)))
                .costing(100),
            Rule::new("evidence_observed", TRIALS, sequence_evidence).costing(300),
            Rule::new("predictive", &[Count.scalar("trials")], |block| {
                block.map(|[a, b, n]| Ok([n, a, b]))
            })
            .making(|| &BETA_BINOMIAL),
            Rule::new(
                "from_moments",
                &[OpenProbability.scalar("mean"), Positive.scalar("sd")],
                |block| block.map(from_moments),
            )
            .constructing(|| &BETA),
            Rule::new("from_interval", &interval_arguments(OpenProbability), |block| {
                block.map(from_interval)
            })
            .constructing(|| &BETA)
            .costing(50_000),
        ],
    ],
};

#[inline]
fn failures(successes: f64, trials: f64) -> Result<f64> {
    if successes <= trials {
        return Ok(trials - successes);
    }
    let error =
        invalid!("successes ({}) is more than trials ({})", Number(successes), Number(trials));
    Err(error.remedy("check their order, or pass failures= if that is what you have"))
}

fn evidence(block: &mut Block<'_>, to_failures: impl Fn(f64, f64) -> Result<f64>) -> Result<()> {
    block.map(|[_, _, successes, other]| Ok([to_failures(successes, other)?]))?;
    let [a, b, successes] = block.columns();
    let ln_pmf = beta_binomial::ln_pmf([&a, &b], [&successes, block.outputs[0]]);
    block.outputs[0].copy_from_slice(&ln_pmf);
    Ok(())
}

fn sequence_evidence(block: &mut Block<'_>) -> Result<()> {
    evidence(block, failures)?;
    let [_, _, successes, trials] = block.columns();
    for (k, out) in block.outputs[0].iter_mut().enumerate() {
        *out -= ln_multinomial(&[successes[k], trials[k] - successes[k]]);
    }
    Ok(())
}

fn from_moments([mean, sd]: [f64; 2]) -> Result<[f64; 2]> {
    let total = (mean / sd) * ((1.0 - mean) / sd) - 1.0;
    if total > 0.0 {
        return Ok([mean * total, (1.0 - mean) * total]);
    }
    let limit = (mean * (1.0 - mean)).sqrt();
    Err(invalid!(
        "a proportion with mean {} must have an sd below {}, but sd is {}",
        Number(mean),
        Number(limit),
        Number(sd)
    ))
}

/// For each α one β puts the lower end right, and a larger α then brings the upper end nearer.
fn from_interval([low, high, prob]: [f64; 3]) -> Result<[f64; 2]> {
    let (tail, score) = interval_tail(low, high, prob)?;
    let logit = |x: f64| (x / (1.0 - x)).ln();
    let end = |ln_shapes: [f64; 2], side| Beta::ln_odds(ln_shapes.map(f64::exp), tail, side);
    let (width, mut ln_odds) = (logit(high) - logit(low), 0.5 * (logit(high) + logit(low)));
    let mut ln_beta = |ln_alpha: f64| {
        let search = Bracket::new(LN_SHAPES, ln_alpha - ln_odds, 2.0);
        let ln_beta = search.solve_by_secants(1e-13, 1.0, |ln_beta| {
            logit(low) - end([ln_alpha, ln_beta], Side::Lower)
        });
        ln_odds = ln_alpha - ln_beta;
        ln_beta
    };
    let search = Bracket::new(
        LN_SHAPES,
        2.0 * (2.0 * score / width).ln() - (-0.5 * (low + high)).ln_1p(),
        2.0,
    );
    let ln_alpha = search.solve_by_secants(1e-11, 0.5, |ln_alpha| {
        (width / (end([ln_alpha, ln_beta(ln_alpha)], Side::Upper) - logit(low))).ln()
    });
    Ok([ln_alpha.exp(), ln_beta(ln_alpha).exp()])
}

impl Beta {
    /// The logit of a quantile, which keeps its digits near both 0 and 1.
    fn ln_odds([a, b]: [f64; 2], tail: f64, side: Side) -> f64 {
        #[simd]
        fn solve<S: Simd>(simd: S, [a, b, tail]: [f64; 3], upper: bool) -> f64 {
            let target = Target::new(Lanes::splat(simd, tail), Mask::splat(simd, upper));
            beta::quantile_odds(simd, &[[Lanes::splat(simd, a), Lanes::splat(simd, b)]], &[target])
                [0]
            .ln()
            .get(0)
        }
        dispatch!(simd => solve(simd, [a, b, tail], side == Side::Upper))
    }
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
    fn quantiles<S: Simd>(
        simd: S,
        parameters: &[[Lanes<S>; 2]],
        targets: &[Target<S>],
    ) -> Vec<Lanes<S>> {
        let (mut shapes, mut points) =
            (Vec::with_capacity(targets.len()), Vec::with_capacity(targets.len()));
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

    fn shortest(parameters: [&[f64]; 2], prob: &[f64]) -> Option<[Vec<f64>; 2]> {
        Some(shortest::beta(parameters, prob))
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
