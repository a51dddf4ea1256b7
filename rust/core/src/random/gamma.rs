//! Gamma variates by rejection (Marsaglia and Tsang 2000).

use smallvec::{SmallVec, smallvec};

use super::stream::CHUNK;
use super::{Stream, fill_normal, fill_uniform};
use crate::linalg::exp_each;
use crate::simd::{Lanes, Scaled, Simd, simd};

/// Proposes a variate for each shape, and lists the places where it was rejected.
#[simd]
fn propose<S: Simd>(
    stream: &mut Stream<S>,
    shapes: &[f64],
    out: &mut [f64],
    rejected: &mut Vec<usize>,
) {
    let simd = stream.simd();
    fill_normal(stream, out);
    for chunk in (0..shapes.len()).step_by(CHUNK) {
        let uniforms = stream.uniforms();
        for start in (chunk..shapes.len().min(chunk + CHUNK)).step_by(Lanes::<S>::LEN) {
            let shape = Lanes::load(simd, &shapes[start..]);
            let (z, u) =
                (Lanes::load(simd, &out[start..]), Lanes::load(simd, &uniforms[start - chunk..]));
            let d = shape + shape.lt(1.0).select(2.0 / 3.0, -1.0 / 3.0);
            let t = z * (1.0 / 3.0) / d.sqrt();
            let (root, square) = (1.0 + t, t * t);
            // The test is ln u < 3d (ln(1 + t) − t + t²/2 − t³/3), which is at least
            // −3d t⁴/(4 min(1, 1 + t)). That squeeze leaves 3/(108 d) of the proposals in doubt.
            let mut accepted = ((1.0 - u) * root.min(1.0)).gt(0.75 * (d * square) * square);
            if !accepted.all() {
                let bound = root.ln_normal() - (root - 1.0) + square * t.mul_add(-1.0 / 3.0, 0.5);
                accepted = accepted | (root.gt(0.0) & u.ln_normal().lt(3.0 * (d * bound)));
                for lane in (!accepted).indices() {
                    if start + lane < shapes.len() {
                        rejected.push(start + lane);
                    }
                }
            }
            // Forming 1 + t would discard digits of a small t.
            let near = (d * t).mul_add(t.mul_add(t + 3.0, 3.0), d);
            t.gt(-0.1).select(near, d * root * root * root).store(&mut out[start..]);
        }
    }
}

/// Draws unit-rate gamma variates in two parts, since those of small shapes underflow.
///
/// Each is `factor · exp(ln_uniform/shape)`. The logarithms are returned, and are zero for shapes
/// of 1 or more; the list is empty if all shapes are.
#[simd]
pub fn fill_gamma_parts<S: Simd>(
    stream: &mut Stream<S>,
    shapes: &[f64],
    factors: &mut [f64],
) -> Vec<f64> {
    let mut pending = Vec::new();
    propose(stream, shapes, factors, &mut pending);
    while !pending.is_empty() {
        let retried: Vec<f64> = pending.iter().map(|&place| shapes[place]).collect();
        let (mut draws, mut rejected) = (vec![0.0; retried.len()], Vec::new());
        propose(stream, &retried, &mut draws, &mut rejected);
        for (&place, draw) in pending.iter().zip(draws) {
            factors[place] = draw;
        }
        pending = rejected.into_iter().map(|index| pending[index]).collect();
    }

    let mut any_small = false;
    for &shape in shapes {
        any_small |= shape < 1.0;
    }
    if !any_small {
        return Vec::new();
    }
    let mut logs = vec![0.0; shapes.len()];
    fill_uniform(stream, &mut logs);
    for (shapes, logs) in shapes.chunks(Lanes::<S>::LEN).zip(logs.chunks_mut(Lanes::<S>::LEN)) {
        let small = Lanes::load(stream.simd(), shapes).lt(1.0);
        small.select(Lanes::load(stream.simd(), logs).ln_normal(), 0.0).store(logs);
    }
    logs
}

/// Draws unit-rate gamma variates, and replaces each by `finish(start, variate)`.
///
/// `finish` must be inlined. It gets a row of lanes that begins at `start`.
#[inline(always)]
pub fn fill_gamma_with<S: Simd>(
    stream: &mut Stream<S>,
    shapes: &[f64],
    out: &mut [f64],
    finish: impl Fn(usize, Scaled<S>) -> Scaled<S>,
) {
    let (simd, logs) = (stream.simd(), fill_gamma_parts(stream, shapes, out));
    for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
        let mut variate = Scaled::plain(Lanes::load(simd, &out[start..]));
        if !logs.is_empty() {
            variate.exponent =
                Lanes::load(simd, &logs[start..]) / Lanes::load(simd, &shapes[start..]);
        }
        let draw = finish(start, variate);
        let draw = if draw.exponent.equals(0.0).all() { draw.factor } else { draw.value() };
        draw.store(&mut out[start..]);
    }
}

/// Draws unit-rate gamma variates.
#[simd]
pub fn fill_gamma<S: Simd>(stream: &mut Stream<S>, shapes: &[f64], out: &mut [f64]) {
    fill_gamma_with(
        stream,
        shapes,
        out,
        #[inline(always)]
        |_, variate| variate,
    );
}

/// Draws beta variates as X/(X + Y) for gamma variates X and Y.
#[simd]
pub fn fill_beta<S: Simd>(stream: &mut Stream<S>, alpha: &[f64], beta: &[f64], out: &mut [f64]) {
    // One run over both lists halves the latency of a few draws.
    let (simd, count) = (stream.simd(), out.len());
    let mut buffer: SmallVec<[f64; 8]> = smallvec![0.0; 4 * count];
    let (shapes, factors) = buffer.split_at_mut(2 * count);
    shapes[..count].copy_from_slice(alpha);
    shapes[count..].copy_from_slice(beta);
    let logs = fill_gamma_parts(stream, shapes, factors);
    for start in (0..count).step_by(Lanes::<S>::LEN) {
        let mut x = Lanes::load(simd, &factors[start..count]);
        let mut y = Lanes::load(simd, &factors[count + start..]);
        if !logs.is_empty() {
            let (a, b) = (Lanes::load(simd, &alpha[start..]), Lanes::load(simd, &beta[start..]));
            let (ln_u, ln_v) =
                (Lanes::load(simd, &logs[start..count]), Lanes::load(simd, &logs[count + start..]));
            // ln u/a − ln v/b, in a form that cannot be ∞ − ∞.
            let lead =
                a.le(b).select(ln_v.mul_add(-(a / b), ln_u), ln_u.mul_add(b / a, -ln_v)) / a.min(b);
            let shrink = (-lead.abs()).exp();
            (x, y) = (lead.lt(0.0).select(x * shrink, x), lead.lt(0.0).select(y, y * shrink));
        }
        (x * 0.5 / x.mul_add(0.5, y * 0.5)).store(&mut out[start..]);
    }
}

/// Draws Dirichlet variates, for shapes that come in runs of `width`.
#[simd]
pub fn fill_dirichlet<S: Simd>(
    stream: &mut Stream<S>,
    shapes: &[f64],
    width: usize,
    out: &mut [f64],
) {
    let mut logs = fill_gamma_parts(stream, shapes, out);
    for (log, shape) in logs.iter_mut().zip(shapes) {
        *log /= shape.max(1e-300);
    }
    // Only a draw whose parts would all underflow needs its largest taken out.
    for logs in logs.chunks_exact_mut(width).filter(|logs| logs[0] < -100.0) {
        let peak = logs.iter().copied().fold(f64::MIN, f64::max);
        logs.iter_mut().for_each(|log| *log -= peak);
    }
    exp_each(stream.simd(), &mut logs);
    for (part, shrink) in out.iter_mut().zip(&logs) {
        *part *= shrink;
    }
    let mut sums = vec![0.0; out.len() + Lanes::<S>::LEN];
    for (start, parts) in (0..).step_by(width).zip(out.chunks_exact(width)) {
        let sum = Lanes::splat(stream.simd(), parts.iter().sum());
        for offset in (0..width).step_by(Lanes::<S>::LEN) {
            sum.store(&mut sums[start + offset..]);
        }
    }
    for (part, sum) in out.iter_mut().zip(&sums) {
        *part /= sum;
    }
}
