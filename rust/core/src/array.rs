//! Contiguous arrays of doubles, and NumPy's broadcasting.

use smallvec::{SmallVec, smallvec};

use crate::error::Result;
use crate::memory;

/// The lengths of an array's axes.
pub type Shape = SmallVec<[usize; 2]>;
/// Values that need no allocation when there is just one.
pub type Values = SmallVec<[f64; 2]>;

/// An array in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// Empty for a scalar.
    pub shape: Shape,
    /// As many as the shape implies.
    pub values: Values,
}

/// A borrowed [`Array`].
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// Empty for a scalar.
    pub shape: &'a [usize],
    /// As many as the shape implies.
    pub values: &'a [f64],
}

impl Array {
    /// Zeros, unless there is no room for them.
    #[inline]
    pub fn zeros(shape: Shape) -> Result<Self> {
        let values = if shape.is_empty() {
            smallvec![0.0]
        } else {
            Values::from_vec(memory::zeros(&shape, "the result")?)
        };
        Ok(Self { shape, values })
    }

    /// An array with no axes.
    #[inline]
    pub fn scalar(value: f64) -> Self {
        Self { shape: Shape::new(), values: Values::from_buf_and_len([value; 2], 1) }
    }

    /// Takes values that fill this shape.
    pub fn new(shape: &[usize], values: Vec<f64>) -> Self {
        debug_assert_eq!(shape.iter().product::<usize>(), values.len());
        Self { shape: Shape::from_slice(shape), values: Values::from_vec(values) }
    }

    /// Borrows an array that is shaped (chain, draw, parameter).
    pub fn draws(&self) -> ndarray::ArrayView3<'_, f64> {
        let shape = [self.shape[0], self.shape[1], self.shape[2]];
        ndarray::ArrayView3::from_shape(shape, &self.values).expect("the values fill the shape")
    }

    /// Borrows the array.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View { shape: &self.shape, values: &self.values }
    }
}

impl View<'_> {
    /// Copies the array, unless there is no room for it.
    #[inline]
    pub fn to_array(self) -> Result<Array> {
        if let ([], &[value]) = (self.shape, self.values) {
            return Ok(Array::scalar(value));
        }
        memory::require(self.values.len() as f64, "a copy of the argument")?;
        Ok(Array { shape: Shape::from_slice(self.shape), values: Values::from_slice(self.values) })
    }
}

/// Widens `shape` so that `other` broadcasts to it, and says whether that was possible.
#[inline]
pub fn broadcast(shape: &mut Shape, other: &[usize]) -> bool {
    while shape.len() < other.len() {
        shape.insert(0, 1);
    }
    shape.iter_mut().rev().zip(other.iter().rev()).all(|(length, &wanted)| {
        if *length == 1 {
            *length = wanted;
        }
        wanted == 1 || wanted == *length
    })
}

/// Calls `visit(first, length, advances)` for each run of the elements in `range` of a broadcast.
///
/// A run reads the source from its element `first`, which it either repeats or advances from.
pub fn for_each_run(
    source: &[usize],
    shape: &[usize],
    range: std::ops::Range<usize>,
    mut visit: impl FnMut(usize, usize, bool),
) {
    // Innermost first, as (length, stride), with neighbours merged where they step as one axis.
    let mut axes: SmallVec<[(usize, usize); 4]> = SmallVec::new();
    let mut stride = 1;
    for (&length, &own) in shape.iter().rev().zip(source.iter().rev().chain(std::iter::repeat(&1)))
    {
        let step = if own == 1 { 0 } else { stride };
        match axes.last_mut() {
            _ if length == 1 => {}
            Some(inner) if inner.0 * inner.1 == step => inner.0 *= length,
            _ => axes.push((length, step)),
        }
        stride *= own;
    }
    let (run, step) = axes.first().copied().unwrap_or((1, 0));
    let mut counters: SmallVec<[usize; 4]> = SmallVec::new();
    let (mut rest, mut first) = (range.start, 0);
    for &(length, stride) in &axes {
        counters.push(rest % length);
        first += rest % length * stride;
        rest /= length;
    }
    let (mut left, mut offset) = (range.len(), range.start % run);
    while left > 0 {
        let length = left.min(run - offset);
        visit(first, length, step == 1);
        (left, first, offset) = (left - length, first - offset * step, 0);
        for (counter, &(length, stride)) in counters.iter_mut().zip(&axes).skip(1) {
            (*counter, first) = (*counter + 1, first + stride);
            if *counter < length {
                break;
            }
            (*counter, first) = (0, first - length * stride);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn runs_agree_with_index_arithmetic(axes in prop::collection::vec((1..5usize, any::<bool>()), 0..5), skip in 0.0..1.0) {
            let shape: Vec<_> = axes.iter().map(|axis| axis.0).collect();
            let source: Vec<_> = axes.iter().map(|&(length, kept)| if kept { length } else { 1 }).collect();
            let count: usize = shape.iter().product();
            let range = (skip * count as f64) as usize..count;
            let expected: Vec<_> = range.clone().map(|mut index| {
                let (mut flat, mut stride) = (0, 1);
                for (&length, &own) in shape.iter().zip(&source).rev() {
                    (flat, stride, index) = (flat + index % length % own * stride, stride * own, index / length);
                }
                flat
            }).collect();
            let mut visited = Vec::new();
            for_each_run(&source, &shape, range, |first, length, advances| {
                visited.extend((0..length).map(|k| first + k * usize::from(advances)));
            });
            prop_assert_eq!(visited, expected);
        }
    }
}
