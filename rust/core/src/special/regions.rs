//! Gathers the elements that share a method, so that the method runs on full lanes.

use super::Tail;
use crate::simd::{Lanes, Mask, Simd, simd};

/// A row of inputs, and which of `R` methods each of its lanes needs.
pub type Sorted<S, const I: usize, const R: usize> = ([Lanes<S>; I], [Mask<S>; R]);

/// Computes a tail from a row of inputs.
pub type Method<S, const I: usize> = fn(S, &[Lanes<S>; I]) -> Tail<S>;

/// The tail in every lane, by the method of the lane's region.
#[simd]
pub fn tails<S: Simd, const I: usize, const R: usize>(
    simd: S,
    rows: &[Sorted<S, I, R>],
    methods: [Method<S, I>; R],
) -> Vec<Tail<S>> {
    let mut tails = vec![Tail::placeholder(simd); rows.len()];
    for (region, method) in methods.into_iter().enumerate() {
        apply(simd, rows, region, method, &mut tails);
    }
    tails
}

/// Sets the tails of the lanes in one region to what `method` makes of their inputs.
#[simd]
pub fn apply<S: Simd, const I: usize, const R: usize>(
    simd: S,
    rows: &[Sorted<S, I, R>],
    region: usize,
    method: Method<S, I>,
    tails: &mut [Tail<S>],
) {
    let width = Lanes::<S>::LEN;
    let mut count = 0;
    for (_, regions) in rows {
        count += regions[region].count();
    }
    if count == rows.len() * width {
        for ((inputs, _), tail) in rows.iter().zip(tails) {
            *tail = method(simd, inputs);
        }
        return;
    }
    if count == 0 {
        return;
    }

    // A column for each input, with room to spare. The first three are reused for the results.
    let stride = count + width;
    let mut packed = vec![0.0; I.max(3) * stride];
    let mut filled = 0;
    for (inputs, regions) in rows {
        for (column, input) in inputs.iter().enumerate() {
            input.pack(regions[region], &mut packed[column * stride + filled..]);
        }
        filled += regions[region].count();
    }
    for start in (0..count).step_by(width) {
        let mut inputs = rows[0].0;
        for (column, input) in inputs.iter_mut().enumerate() {
            *input = Lanes::load(simd, &packed[column * stride..][start..count]);
        }
        let Tail { mass, slope } = method(simd, &inputs);
        for (column, result) in [mass.factor, mass.exponent, slope].into_iter().enumerate() {
            result.store(&mut packed[column * stride + start..]);
        }
    }
    let mut taken = 0;
    for ((_, regions), Tail { mass, slope }) in rows.iter().zip(tails) {
        for (column, result) in [&mut mass.factor, &mut mass.exponent, slope].into_iter().enumerate() {
            *result = result.unpack(regions[region], &packed[column * stride + taken..]);
        }
        taken += regions[region].count();
    }
}
