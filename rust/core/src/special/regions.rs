//! Runs each of a function's methods on the lanes in its region.

use super::Tail;
use crate::simd::{Lanes, Simd, Sorted, gather, scatter, simd};

/// Computes a tail from a row of inputs.
pub type Method<S, const I: usize> = fn(S, &[Lanes<S>; I]) -> Tail<S>;

/// The tail in every lane, by the method of the lane's region.
#[simd]
pub fn tails<S: Simd, const I: usize, const R: usize>(
    simd: S,
    rows: &[Sorted<S, I, R>],
    methods: [Method<S, I>; R],
) -> Vec<Tail<S>> {
    let mut tails = Vec::with_capacity(rows.len());
    for _ in rows {
        tails.push(Tail::placeholder(simd));
    }
    for (region, method) in methods.into_iter().enumerate() {
        apply(simd, rows, region, method, &mut tails);
    }
    tails
}

/// Sets the tails of the lanes in one region.
#[simd]
pub fn apply<S: Simd, const I: usize, const R: usize>(
    simd: S,
    rows: &[Sorted<S, I, R>],
    region: usize,
    method: Method<S, I>,
    tails: &mut [Tail<S>],
) {
    let (mut all, mut any) = (true, false);
    for (_, regions) in rows {
        (all, any) = (all & regions[region].all(), any | regions[region].any());
    }
    if all {
        for ((inputs, _), tail) in rows.iter().zip(tails) {
            *tail = method(simd, inputs);
        }
    } else if any {
        let results =
            gather(simd, rows, region).iter().map(|inputs| method(simd, inputs)).collect();
        scatter(simd, rows, region, results, tails);
    }
}
