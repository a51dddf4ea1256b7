//! Gamma variates by rejection (Marsaglia and Tsang 2000).

use smallvec::SmallVec;

use super::stream::CHUNK;
use super::{Stream, fill_uniform};
use crate::linalg::exp_each;
use crate::simd::{Lanes, Scaled, Simd, set_bits, simd};

/// Proposals whose doubts fit in one word.
const RUN: usize = 64;
/// Below this shape, a variate may underflow and is given in two parts.
const TINY_SHAPE: f64 = 0.1;

/// The (d, t) of a proposal d(1 + t)³ from a normal variate. A shape below 1 is raised by 1.
#[inline(always)]
fn proposal<S: Simd>(shape: Lanes<S>, normal: Lanes<S>) -> [Lanes<S>; 2] {
    let d = shape + shape.lt(1.0).select(2.0 / 3.0, -1.0 / 3.0);
    [d, normal * (1.0 / 3.0) / d.sqrt()]
}

/// Proposes a variate for each shape, and gives the places where it was rejected.
///
/// The test is ln u < 3d (ln(1 + t) − t + t²/2 − t³/3), whose right side is at least
/// −3d t⁴/(4 min(1, 1 + t)). That squeeze leaves 3/(108 d) of the proposals for the full test.
#[simd]
fn propose<S: Simd>(stream: &mut Stream<S>, shapes: &[f64], out: &mut [f64]) -> Vec<usize> {
    let (simd, width, mut doubtful) = (stream.simd(), Lanes::<S>::LEN, Vec::new());
    for (first, (shapes, out)) in
        (0..).step_by(RUN).zip(shapes.chunks(RUN).zip(out.chunks_mut(RUN)))
    {
        let (mut normals, mut uniforms, mut doubts) = ([0.0; RUN], [0.0; RUN], 0);
        for start in (0..shapes.len()).step_by(2 * CHUNK) {
            normals[start..][..2 * CHUNK].copy_from_slice(stream.normals().as_flattened());
        }
        for start in (0..shapes.len()).step_by(CHUNK) {
            uniforms[start..][..CHUNK].copy_from_slice(&stream.uniforms());
        }
        for start in (0..shapes.len()).step_by(width) {
            let [d, t] =
                proposal(Lanes::load(simd, &shapes[start..]), Lanes::load(simd, &normals[start..]));
            let (root, square, u) = (1.0 + t, t * t, Lanes::load(simd, &uniforms[start..]));
            doubts |= ((1.0 - u) * root.min(1.0)).le(0.75 * (d * square) * square).bits() << start;
            // Forming 1 + t would discard digits of a small t.
            let near = (d * t).mul_add(t.mul_add(t + 3.0, 3.0), d);
            t.gt(-0.1).select(near, d * root * root * root).store(&mut out[start..]);
        }
        for k in set_bits(doubts & (u64::MAX >> (RUN - shapes.len()))) {
            doubtful.push((first + k, [shapes[k], normals[k], uniforms[k]]));
        }
    }
    let mut rejected = Vec::new();
    for rows in doubtful.chunks(width) {
        let mut columns = [[1.0; CHUNK]; 3];
        for (lane, (_, values)) in rows.iter().enumerate() {
            [columns[0][lane], columns[1][lane], columns[2][lane]] = *values;
        }
        let [d, t] = proposal(Lanes::load(simd, &columns[0]), Lanes::load(simd, &columns[1]));
        let root = 1.0 + t;
        let bound = root.ln_normal() - (root - 1.0) + t * t * t.mul_add(-1.0 / 3.0, 0.5);
        let accepted =
            root.gt(0.0) & Lanes::load(simd, &columns[2]).ln_normal().lt(3.0 * (d * bound));
        rejected.extend((!accepted).indices().filter_map(|lane| Some(rows.get(lane)?.0)));
    }
    rejected
}

/// Draws unit-rate gamma variates in two parts, since those of tiny shapes underflow.
///
/// Each is `factor · exp(ln_uniform/shape)`. The logarithms are returned, and are zero where the
/// factor is the whole variate. The list is empty if it is so for every shape.
#[simd]
fn fill_gamma_parts<S: Simd>(
    stream: &mut Stream<S>,
    shapes: &[f64],
    factors: &mut [f64],
) -> Vec<f64> {
    let mut pending = propose(stream, shapes, factors);
    while !pending.is_empty() {
        let retried: Vec<f64> = pending.iter().map(|&place| shapes[place]).collect();
        let mut draws = vec![0.0; retried.len()];
        let rejected = propose(stream, &retried, &mut draws);
        for (&place, draw) in pending.iter().zip(draws) {
            factors[place] = draw;
        }
        pending = rejected.into_iter().map(|index| pending[index]).collect();
    }

    let (simd, width) = (stream.simd(), Lanes::<S>::LEN);
    let mut least = Lanes::splat(simd, 1.0);
    for row in shapes.chunks(width) {
        least = least.min(Lanes::load(simd, row));
    }
    if least.ge(1.0).all() {
        return Vec::new();
    }
    // A variate of shape a + 1, times a uniform to the power 1/a, has shape a.
    let (mut small, mut count) = (vec![0.0; shapes.len() + width], 0);
    for row in shapes.chunks(width) {
        let row = Lanes::load_or(simd, row, 1.0);
        row.pack(row.lt(1.0), &mut small[count..]);
        count += row.lt(1.0).count();
    }
    let mut packed_logs = vec![0.0; count + width];
    fill_uniform(stream, &mut packed_logs[..count]);
    for start in (0..count).step_by(width) {
        let (shape, ln) = (
            Lanes::load(simd, &small[start..]),
            Lanes::load(simd, &packed_logs[start..]).ln_normal(),
        );
        shape.lt(TINY_SHAPE).select(1.0, (ln / shape).exp()).store(&mut small[start..]);
        shape.lt(TINY_SHAPE).select(ln, 0.0).store(&mut packed_logs[start..]);
    }
    let (mut logs, mut taken) =
        (vec![0.0; if least.lt(TINY_SHAPE).any() { shapes.len() } else { 0 }], 0);
    for start in (0..shapes.len()).step_by(width) {
        let chosen = Lanes::load_or(simd, &shapes[start..], 1.0).lt(1.0);
        (Lanes::load(simd, &factors[start..])
            * Lanes::splat(simd, 1.0).unpack(chosen, &small[taken..]))
        .store(&mut factors[start..]);
        if !logs.is_empty() {
            Lanes::splat(simd, 0.0).unpack(chosen, &packed_logs[taken..]).store(&mut logs[start..]);
        }
        taken += chosen.count();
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
    let mut buffer: SmallVec<[f64; 4]> =
        if count == 1 { SmallVec::from_buf([0.0; 4]) } else { vec![0.0; 4 * count].into() };
    let (shapes, factors) = buffer.split_at_mut(2 * count);
    for k in 0..count {
        (shapes[k], shapes[count + k]) = (alpha[k], beta[k]);
    }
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
