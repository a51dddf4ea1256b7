//! First estimates of beta quantiles, most of them good enough for a single correction.

use super::inversion::Start;
use super::log_gamma::ln_factorial_per_unit;
use super::{Target, ln_rising_excess, normal, uniform};
use crate::simd::{Lanes, Scaled, Simd, Sorted, gather, scatter, simd};

/// Estimates the odds x/(1 − x) at which each beta distribution has its target's tail.
#[simd]
pub fn beta<S: Simd>(simd: S, shapes: &[[Lanes<S>; 2]], targets: &[Target<S>]) -> Vec<Start<S>> {
    let (mut starts, mut rows) =
        (Vec::with_capacity(shapes.len()), Vec::with_capacity(shapes.len()));
    for (&[a, b], &target) in shapes.iter().zip(targets) {
        let total = a + b;
        let (p, q) = (a / total, b / total);
        let size = a.min(b) * p.max(q);
        let (u, good) = uniform::start(size, q - p, normal::quantile(target));
        let (x, y) = (q.mul_add(u, 1.0), p.mul_add(-u, 1.0));
        starts.push(Start::new(Scaled::plain(a / b * (x / y)), size.ge(uniform::START_IS_EXACT)));
        rows.push(([a, b, target.signed()], [!(good & x.gt(0.0) & y.gt(0.0))]));
    }
    replace_by_tails(simd, &rows, &mut starts);
    starts
}

/// Replaces the chosen lanes' estimates by ones made for the tails, from rows of (a, b, target).
#[simd]
pub fn replace_by_tails<S: Simd>(simd: S, rows: &[Sorted<S, 3, 1>], starts: &mut [Start<S>]) {
    let mut estimates = Vec::new();
    for [a, b, signed] in gather(simd, rows, 0) {
        let flip = a.gt(b);
        let (a, b) = flip.swap(a, b);
        let mut estimate = in_tail(a, b, Target::from_signed(flip.select(-signed, signed)));
        estimate.position = estimate.position.under(1.0).or(flip, estimate.position);
        estimates.push(estimate);
    }
    scatter(simd, rows, 0, estimates, starts);
}

/// Inverts the leading terms of the tail at either end, for a ≤ b.
#[simd]
fn in_tail<S: Simd>(a: Lanes<S>, b: Lanes<S>, target: Target<S>) -> Start<S> {
    let (ln_lower, ln_upper) =
        target.upper.swap(target.probability.ln(), (-target.probability).ln_1p());
    let (excess, base) = ln_rising_excess(b, a);
    // ln(a B(a, b))/a + ln(base)
    let constant = ln_factorial_per_unit(a) - excess / a;

    // Near zero the lower tail is xᵃ/(a B(a, b)) · (1 − a(b − 1)x/(a + 1) + …).
    let power_law = Scaled { factor: 1.0 / base, exponent: ln_lower / a + constant };
    let first = power_law.value();
    let x = first / (1.0 - (b - 1.0) * first / (a + 1.0)).max(0.3);
    let exact = (first * (b + 1.0)).lt(1e-17);
    let lower = Start::new(power_law.or(exact, Scaled::plain(x / (1.0 - x).max(0.1))), exact);
    let near_zero = (a.ge(1.0) & !target.upper) | (a.lt(1.0) & (first * (b + 0.6)).lt(0.3));
    if near_zero.all() {
        return lower;
    }

    // Near one the upper tail is xᵃyᵇ/(b B(a, b)) · (b + 1)/(1 − a + (a + b)x). Iterate on −ln y.
    let ln_ratio = Scaled::plain(b).over(a).ln();
    let leading = -(ln_upper + ln_ratio + a * (constant - base.ln())) / b;
    let least = ((a + 0.3) / (b + 0.3)).ln_1p();
    let mut depth = least + least + (a.min(1.0).ln() - ln_upper).max(0.0) / b;
    for _ in 0..2 {
        let x = -(-depth).exp_m1();
        let rest = a * x.ln() - ((a + b).mul_add(x, 1.0 - a) / (b + 1.0)).ln();
        depth = leading + rest / b;
        depth = depth.gt(least).select(depth, least);
    }
    let exact = (leading - a.ln_1p()).gt(39.0);
    let power_law = Scaled { factor: Lanes::splat(a.simd(), 1.0), exponent: leading };
    lower.or(near_zero, Start::new(power_law.or(exact, Scaled::plain(depth.exp_m1())), exact))
}
