//! Packs chosen lanes side by side, so that work which few elements need still fills its lanes.

use super::{Lanes, Mask, Scaled, Simd, simd};

/// A row of inputs, and which of `R` groups each of its lanes is in.
pub type Sorted<S, const I: usize, const R: usize> = ([Lanes<S>; I], [Mask<S>; R]);

/// A result that consists of `N` sets of lanes.
pub trait Fields<S: Simd, const N: usize>: Copy {
    /// Each of them.
    fn fields(&mut self) -> [&mut Lanes<S>; N];
}

impl<S: Simd> Fields<S, 2> for Scaled<S> {
    #[inline(always)]
    fn fields(&mut self) -> [&mut Lanes<S>; 2] {
        [&mut self.factor, &mut self.exponent]
    }
}

/// The lanes of one group, packed into full rows. The last row is padded with repeats.
#[simd]
pub fn gather<S: Simd, const I: usize, const R: usize>(
    simd: S,
    rows: &[Sorted<S, I, R>],
    group: usize,
) -> Vec<[Lanes<S>; I]> {
    let width = Lanes::<S>::LEN;
    let mut count = 0;
    for (_, groups) in rows {
        count += groups[group].count();
    }
    let mut dense = Vec::with_capacity(count.div_ceil(width));
    if count == rows.len() * width {
        for (inputs, _) in rows {
            dense.push(*inputs);
        }
    } else if count > 0 {
        let (stride, mut filled) = (count + width, 0);
        let mut columns = vec![0.0; I * stride];
        for (inputs, groups) in rows {
            for (column, input) in inputs.iter().enumerate() {
                input.pack(groups[group], &mut columns[column * stride + filled..]);
            }
            filled += groups[group].count();
        }
        for start in (0..count).step_by(width) {
            let mut inputs = rows[0].0;
            for (column, input) in inputs.iter_mut().enumerate() {
                *input = Lanes::load(simd, &columns[column * stride..][start..count]);
            }
            dense.push(inputs);
        }
    }
    dense
}

/// Puts a result for each row of [`gather`] back in the lanes that the row came from.
#[simd]
pub fn scatter<S: Simd, T: Fields<S, N>, const N: usize, const I: usize, const R: usize>(
    _: S,
    rows: &[Sorted<S, I, R>],
    group: usize,
    mut results: Vec<T>,
    outputs: &mut [T],
) {
    let width = Lanes::<S>::LEN;
    if results.is_empty() {
        return;
    }
    let mut whole = true;
    for (_, groups) in rows {
        whole &= groups[group].all();
    }
    if whole {
        return outputs.copy_from_slice(&results);
    }
    let (stride, mut taken) = ((results.len() + 1) * width, 0);
    let mut columns = vec![0.0; N * stride];
    for (row, result) in results.iter_mut().enumerate() {
        for (column, field) in result.fields().into_iter().enumerate() {
            field.store(&mut columns[column * stride + row * width..]);
        }
    }
    for ((_, groups), output) in rows.iter().zip(outputs) {
        for (column, field) in output.fields().into_iter().enumerate() {
            *field = field.unpack(groups[group], &columns[column * stride + taken..]);
        }
        taken += groups[group].count();
    }
}
