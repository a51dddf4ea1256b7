//! Shortest intervals of the beta, gamma and inverse gamma families.
//!
//! Where the density peaks inside its support, the two ends have equal densities. Given their
//! distance w in logit x or ln x, that fixes both in closed form, and leaves one equation for w.

use super::univariate::{Side, Slices, load};
use super::{Beta, Gamma, Normal};
use crate::roots::{Bracket, solve_together};
use crate::simd::{Lanes, Mask, Scaled, Simd, dispatch, simd};
use crate::special::{Tail, beta, gamma};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Beta,
    Gamma,
    InverseGamma,
}

/// The ends a distance w apart, as odds or unit-rate points, and how fast the lower's log moves.
#[inline(always)]
fn ends<S: Simd>(kind: Kind, [a, b, w]: [Lanes<S>; 3]) -> ([Scaled<S>; 2], Lanes<S>) {
    if kind == Kind::Beta {
        // w is the sum of ln(x₂/x₁) and ln(y₁/y₂), whose ratio is (b − 1)/(a − 1).
        let total = (a - 1.0) + (b - 1.0);
        let (first, second) = ((b - 1.0) / total, (a - 1.0) / total);
        let (x_fall, y_fall) = (-(-w * first).exp_m1(), -(-w * second).exp_m1());
        let factor = y_fall / x_fall;
        let pair =
            [Scaled { factor, exponent: -w * first }, Scaled { factor, exponent: w * second }];
        return (pair, second / y_fall - first / x_fall - second);
    }
    let fall = -(-w).exp_m1();
    let factor = (a + if kind == Kind::Gamma { -1.0 } else { 1.0 }) * w / fall;
    ([Scaled { factor, exponent: -w }, Scaled::plain(factor)], 1.0 / w - 1.0 / fall)
}

/// ln(wanted/actual) for the mass outside the ends, and its derivative, from (a, b, w, 1 − prob).
#[simd]
fn shortfall<S: Simd>(simd: S, kind: Kind, columns: [&[f64]; 4]) -> [Vec<f64>; 2] {
    let starts = (0..columns[0].len()).step_by(Lanes::<S>::LEN);
    let (mut positions, mut rates) = (Vec::new(), Vec::new());
    for start in starts.clone() {
        let [a, b, w, _] = load(simd, columns, start);
        let ([low, high], rate) = ends(kind, [a, b, w]);
        positions.extend([([a, b], low), ([a, b], high)]);
        rates.push(rate);
    }
    let tails: Vec<Tail<S>> = if kind == Kind::Beta {
        beta::tails_at(simd, &positions, beta::tails)
    } else {
        gamma::tails_at(simd, &positions)
    };
    let [mut values, mut slopes] = [(); 2].map(|()| vec![0.0; columns[0].len()]);
    for ((start, [low, high]), rate) in starts.zip(tails.as_chunks().0).zip(rates) {
        let outside =
            low.probability(Mask::splat(simd, false)) + high.probability(Mask::splat(simd, true));
        let gain = high.mass.value() * high.slope.abs() * (rate + 1.0)
            - low.mass.value() * low.slope.abs() * rate;
        (Lanes::load(simd, &columns[3][start..]) / outside).ln().store(&mut values[start..]);
        (gain / outside).store(&mut slopes[start..]);
    }
    [values, slopes]
}

#[simd]
fn points<S: Simd>(simd: S, kind: Kind, columns: [&[f64]; 3]) -> [Vec<f64>; 2] {
    let mut out = [(); 2].map(|()| vec![0.0; columns[0].len()]);
    for start in (0..columns[0].len()).step_by(Lanes::<S>::LEN) {
        let row @ [_, scale, _] = load(simd, columns, start);
        let [low, high] = ends(kind, row).0;
        let pair = match kind {
            Kind::Beta => [beta::from_odds(low.value()), beta::from_odds(high.value())],
            Kind::Gamma => [low.over(scale).value(), high.over(scale).value()],
            Kind::InverseGamma => [high.under(scale).value(), low.under(scale).value()],
        };
        for (end, out) in pair.into_iter().zip(&mut out) {
            end.store(&mut out[start..]);
        }
    }
    out
}

fn pick(values: &[f64], chosen: &[usize]) -> Vec<f64> {
    chosen.iter().map(|&k| values[k]).collect()
}

/// Sets the ends of the chosen elements, whose densities peak inside the support.
fn solve(kind: Kind, [a, b, prob]: [&[f64]; 3], chosen: &[usize], out: &mut [Vec<f64>; 2]) {
    let (a, b) = (pick(a, chosen), pick(b, chosen));
    let outside: Vec<f64> = chosen.iter().map(|&k| 1.0 - prob[k]).collect();
    let halves: Vec<f64> = outside.iter().map(|outside| 0.5 * outside).collect();
    let scores = Normal::points([&vec![0.0; a.len()], &vec![1.0; a.len()]], &halves, Side::Upper);
    // The normal width for large shapes, which blends into that of a power-law tail for small ones.
    let guess = |k: usize| {
        let variance = match kind {
            Kind::Beta => 1.0 / (a[k] - 1.0) + 1.0 / (b[k] - 1.0),
            Kind::Gamma => 1.0 / (a[k] - 1.0),
            Kind::InverseGamma => 1.0 / a[k],
        };
        let width = (variance * scores[k] * scores[k] * (4.0 + 0.6 * variance)).sqrt().max(1e-100);
        Bracket::new([0.0, f64::MAX], width, width)
    };
    let widths = solve_together(
        (0..a.len()).map(guess).collect(),
        1e-8,
        |open, widths| dispatch!(simd => shortfall(simd, kind, [&pick(&a, open), &pick(&b, open), widths, &pick(&outside, open)])),
    );
    for (out, ends) in out.iter_mut().zip(dispatch!(simd => points(simd, kind, [&a, &b, &widths])))
    {
        chosen.iter().zip(ends).for_each(|(&k, end)| out[k] = end);
    }
}

/// Solves the elements with an inner peak. The others leave the share of 1 − prob that `below` gives
/// on their left, and the rest on their right.
fn intervals<F: Slices<2>>(
    kind: Kind,
    [a, b]: [&[f64]; 2],
    prob: &[f64],
    below: impl Fn(f64, f64) -> Option<f64>,
) -> [Vec<f64>; 2] {
    // A density this narrow is symmetric to the last digit.
    let share = |k: usize| {
        let is_symmetric = prob[k] == 1.0 || (a[k] > 1e20 && (kind != Kind::Beta || b[k] > 1e20));
        below(a[k], b[k]).or(is_symmetric.then_some(0.5))
    };
    let (peaked, others): (Vec<usize>, Vec<usize>) =
        (0..prob.len()).partition(|&k| share(k).is_none());
    let mut out = [(); 2].map(|()| vec![0.0; prob.len()]);
    solve(kind, [a, b, prob], &peaked, &mut out);
    for (side, out) in [Side::Lower, Side::Upper].into_iter().zip(&mut out) {
        let tail = |&k: &usize| {
            share(k).map_or(0.0, |share| if side == Side::Lower { share } else { 1.0 - share })
                * (1.0 - prob[k])
        };
        let ends = F::points(
            [&pick(a, &others), &pick(b, &others)],
            &others.iter().map(tail).collect::<Vec<_>>(),
            side,
        );
        others.iter().zip(ends).for_each(|(&k, end)| out[k] = end);
    }
    out
}

/// A monotone or U-shaped density's interval touches the end with the smaller shape.
pub fn beta(parameters: [&[f64]; 2], prob: &[f64]) -> [Vec<f64>; 2] {
    intervals::<Beta>(Kind::Beta, parameters, prob, |a, b| {
        (a.min(b) <= 1.0).then_some(if [a, b] == [1.0; 2] { 0.5 } else { f64::from(a > b) })
    })
}

pub fn gamma(parameters: [&[f64]; 2], prob: &[f64]) -> [Vec<f64>; 2] {
    intervals::<Gamma>(Kind::Gamma, parameters, prob, |a, _| (a <= 1.0).then_some(0.0))
}

pub fn inverse_gamma(parameters: [&[f64]; 2], prob: &[f64]) -> [Vec<f64>; 2] {
    intervals::<super::InverseGamma>(Kind::InverseGamma, parameters, prob, |_, _| None)
}
