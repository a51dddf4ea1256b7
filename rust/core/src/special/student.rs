//! The distribution of |T| for Student's T, as a beta distribution whose odds are t²/ν.

use super::beta::{self, Odds, Point};
use super::inversion::{self, Integral, Search, Start};
use super::log_gamma::ROOT_TAU;
use super::{FLOOR, Tail, Target, ln_rising_excess, normal, regions, start};
use crate::simd::tables::STUDENT;
use crate::simd::{Lanes, Mask, Scaled, Simd, simd};

/// Beyond this many degrees of freedom no digit changes, for any t whose tail is not zero.
const NORMAL_DF: f64 = 1e40;

/// The tail of |T| beyond each t ≥ 0, for rows of (ν, t).
#[simd]
pub fn tails<S: Simd>(simd: S, rows: &[[Lanes<S>; 2]]) -> Vec<Tail<S>> {
    let mut positions = Vec::with_capacity(rows.len());
    for &[df, t] in rows {
        let df = df.clamp(FLOOR, (t * t * NORMAL_DF).max(NORMAL_DF));
        positions.push(([Lanes::splat(simd, 0.5), 0.5 * df], Scaled::plain(t).over(df).times(t)));
    }
    beta::tails_at(simd, &positions, point_tails)
}

/// The density of T.
#[simd]
pub fn density<S: Simd>(df: Lanes<S>, t: Lanes<S>) -> Scaled<S> {
    let df = df.clamp(FLOOR, (t * t * NORMAL_DF).max(NORMAL_DF));
    let (excess, base) = ln_rising_excess(0.5 * df, Lanes::splat(df.simd(), 0.5));
    let odds = t * (t / df);
    let mut depth = odds.ln_1p();
    let finite = odds.lt(f64::INFINITY);
    if !finite.all() {
        depth = finite.select(depth, 2.0 * t.abs().ln() - df.ln());
    }
    Scaled {
        factor: (2.0 * (base / df)).sqrt() * (1.0 / ROOT_TAU),
        exponent: (df + 1.0).mul_add(-0.5 * depth, excess),
    }
}

/// The beta tails of points whose first shape is 1/2.
#[simd]
fn point_tails<S: Simd>(simd: S, points: &[Point<S>]) -> Vec<Tail<S>> {
    let mut points = points.to_vec();
    let mut rows = Vec::with_capacity(points.len());
    for Point { b, x, y, active, .. } in &mut points {
        // Nearer the centre the smaller tail is the inner one, which the expansion lacks.
        let expansion = b.ge(10.0) & (*b * *x).ge(0.2) & x.le(((*b - 7.0) * 0.05).min(0.6));
        *active = !expansion;
        rows.push(([*b, *x, *y], [expansion]));
    }
    let mut tails = beta::tails(simd, &points);
    regions::apply(simd, &rows, 0, by_expansion, &mut tails);
    tails
}

struct Magnitude;

impl Integral for Magnitude {
    #[simd]
    fn tails<S: Simd>(simd: S, rows: &[Search<S>]) -> Vec<Tail<S>> {
        point_tails(simd, &Point::from_searches(rows))
    }

    #[inline(always)]
    fn log_density_derivatives<S: Simd>(a: Lanes<S>, b: Lanes<S>, odds: Lanes<S>) -> [Lanes<S>; 4] {
        Odds::log_density_derivatives(a, b, odds)
    }
}

/// With ζ² = ln(1 + t²/ν) and N = ν − 1/2, the density of ζ is proportional to e^(−Nζ²/2) f(ζ) for
/// an f that is free of ν. It is integrated by parts as in [`super::uniform`].
#[simd]
fn by_expansion<S: Simd>(simd: S, &[b, x, y]: &[Lanes<S>; 3]) -> Tail<S> {
    let (size, square) = (b.mul_add(2.0, -0.5), -(-x).ln_1p());
    let inverse = 1.0 / size;
    let (mut sum, mut current) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 0.0));
    for (j, &coefficient) in STUDENT.iter().enumerate().rev() {
        let power = 4.0 * j as f64 + 3.0;
        current = current.mul_add(inverse * (power + 2.0), coefficient);
        sum = sum.mul_add(square, current);
        current *= inverse * power;
        sum = sum.mul_add(square, current);
    }
    let z = (size * square).sqrt();
    let scale = 1.0 / (current.mul_add(inverse, 1.0) * ROOT_TAU);
    let factor = 2.0 * (sum * z * inverse).mul_add(scale, normal::mills(z));
    Tail::new(factor, -0.5 * size * square, -scale * (size * x * y.sqrt()).sqrt() / factor)
}

/// The t at which |T| has each target's tail, for rows that begin with ν.
#[simd]
pub fn quantiles<S: Simd, const P: usize>(
    simd: S,
    dfs: &[[Lanes<S>; P]],
    targets: &[Target<S>],
) -> Vec<Scaled<S>> {
    let (mut shapes, mut starts) = (Vec::with_capacity(dfs.len()), Vec::with_capacity(dfs.len()));
    let mut far = Vec::with_capacity(dfs.len());
    for (row, &target) in dfs.iter().zip(targets) {
        let df = row[0].clamp(FLOOR, NORMAL_DF);
        let (a, b, (odds, good)) = (Lanes::splat(simd, 0.5), 0.5 * df, estimate(df, target));
        shapes.push([a, b]);
        starts.push(Start::new(Scaled::plain(odds), Mask::splat(simd, false)));
        far.push(([a, b, target.signed()], [!good]));
    }
    start::replace_by_tails(simd, &far, &mut starts);
    let mut roots = inversion::solve::<S, Magnitude>(simd, &shapes, targets, &starts);
    for (root, &[_, b]) in roots.iter_mut().zip(&shapes) {
        *root = root.sqrt().times((b + b).sqrt());
    }
    roots
}

/// The odds from the first terms of [`by_expansion`], and the lanes in which that is good.
#[simd]
fn estimate<S: Simd>(df: Lanes<S>, target: Target<S>) -> (Lanes<S>, Mask<S>) {
    let half = 0.5 * target.probability;
    let outer = target.upper.select(half, 0.5 - half);
    let z = normal::quantile(Target { probability: outer, ..target });
    let inverse = 1.0 / (df - 0.5);
    let first = z * z * inverse;
    // ζ² = ζ₀² (1 − 1/(8N²)) + 2 ln f(ζ₀)/N, with rational forms that hold further out.
    let shrink = inverse * inverse / inverse.mul_add(0.9 * inverse, 8.0);
    let bend = first * inverse
        / first.mul_add(first.mul_add(0.08, 0.5 * inverse), inverse.mul_add(9.0 * inverse, 24.0));
    let good = df.ge(1.0) & first.lt(5.0) & half.gt(0.0) & (target.upper | half.gt(1e-9));
    ((first * (1.0 - shrink - bend)).exp_m1(), good)
}
