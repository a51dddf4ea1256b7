//! A run of consecutive elements, as the body of a rule sees it.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use super::Rank;
use crate::array::{View, for_each_run};
use crate::error::{Error, Result};
use crate::random::{Key, Stream};
use crate::simd::Simd;

/// An input, split into its batch axes and the numbers in one element.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    axes: &'a [usize],
    values: &'a [f64],
    pub width: usize,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn new(view: View<'a>, rank: Rank) -> Self {
        let (axes, element) = view.shape.split_at(view.shape.len() - rank as usize);
        Self { axes, values: view.values, width: element.iter().product() }
    }
}

/// One input's vector or matrix for each element of a block, without copies.
pub struct Elements<'a> {
    values: &'a [f64],
    width: usize,
    sources: Vec<usize>,
}

impl<'a> Elements<'a> {
    /// The entries for one element of the block.
    pub fn get(&self, element: usize) -> &'a [f64] {
        &self.values[self.sources[element] * self.width..][..self.width]
    }
}

/// The inputs and outputs of up to [`crate::simd::BLOCK`] elements.
pub struct Block<'a> {
    pub(super) inputs: &'a [Input<'a>],
    /// The results to fill, element after element. They start as zeros.
    pub outputs: SmallVec<[&'a mut [f64]; 4]>,
    pub(super) shape: &'a [usize],
    pub(super) start: usize,
    /// The number of elements, which is at least one.
    pub len: usize,
    /// The length of each vector, and the side of each matrix.
    pub dimension: usize,
    pub(super) key: Key,
}

impl<'a> Block<'a> {
    /// A scalar input's value for each element.
    #[inline]
    pub fn column(&self, input: usize) -> Cow<'a, [f64]> {
        let Input { axes, values, .. } = self.inputs[input];
        if values.len() == self.shape.iter().product() {
            return Cow::Borrowed(&values[self.start..][..self.len]);
        }
        let mut column = Vec::with_capacity(self.len);
        for_each_run(
            axes,
            self.shape,
            self.start..self.start + self.len,
            |first, length, advances| {
                if advances {
                    column.extend_from_slice(&values[first..][..length]);
                } else {
                    column.resize(column.len() + length, values[first]);
                }
            },
        );
        Cow::Owned(column)
    }

    /// The first `N` inputs as columns.
    #[inline]
    pub fn columns<const N: usize>(&self) -> [Cow<'a, [f64]>; N] {
        std::array::from_fn(|input| self.column(input))
    }

    /// An input of any rank.
    pub fn elements(&self, input: usize) -> Elements<'a> {
        let Input { axes, values, width } = self.inputs[input];
        let mut sources = Vec::with_capacity(self.len);
        for_each_run(
            axes,
            self.shape,
            self.start..self.start + self.len,
            |first, length, advances| {
                sources.extend((0..length).map(|k| first + k * usize::from(advances)));
            },
        );
        Elements { values, width, sources }
    }

    /// The runs of consecutive elements over which none of these inputs changes.
    pub fn runs(&self, inputs: &[&Elements<'_>]) -> Vec<Range<usize>> {
        let mut starts: Vec<usize> = (0..self.len)
            .filter(|&k| {
                k == 0 || inputs.iter().any(|input| input.sources[k] != input.sources[k - 1])
            })
            .collect();
        starts.push(self.len);
        starts.windows(2).map(|ends| ends[0]..ends[1]).collect()
    }

    /// An input of any rank, with its entries for each element side by side.
    pub fn flattened(&self, input: usize) -> Vec<f64> {
        let Input { axes, values, width } = self.inputs[input];
        let mut flat = Vec::with_capacity(self.len * width);
        for_each_run(
            axes,
            self.shape,
            self.start..self.start + self.len,
            |first, length, advances| {
                let (start, end) = (flat.len(), flat.len() + length * width);
                flat.extend_from_slice(
                    &values[first * width..][..if advances { length * width } else { width }],
                );
                while flat.len() < end {
                    flat.extend_from_within(start..flat.len().min(start + end - flat.len()));
                }
            },
        );
        flat
    }

    /// The random stream that belongs to this block.
    #[inline(always)]
    pub fn stream<S: Simd>(&self, simd: S) -> Stream<S> {
        Stream::new(simd, self.key, self.start as u64)
    }

    /// Adds an element's position in the whole batch to an error.
    pub fn locate(&self, element: usize, error: Error) -> Error {
        error.at(self.start + element, self.shape)
    }

    /// Fills scalar outputs from scalar inputs, one element at a time.
    #[inline]
    pub fn map<const I: usize, const O: usize>(
        &mut self,
        function: impl Fn([f64; I]) -> Result<[f64; O]>,
    ) -> Result<()> {
        let (columns, len) = (self.columns::<I>(), self.len);
        let columns: [&[f64]; I] = std::array::from_fn(|input| &columns[input][..len]);
        let mut outputs = self.outputs.iter_mut();
        let mut outputs: [&mut [f64]; O] = std::array::from_fn(|_| {
            outputs.next().map_or(&mut [][..], |output| &mut output[..len])
        });
        for element in 0..len {
            let results = function(std::array::from_fn(|input| columns[input][element]))
                .map_err(|error| error.at(self.start + element, self.shape))?;
            for (output, result) in outputs.iter_mut().zip(results) {
                output[element] = result;
            }
        }
        Ok(())
    }

    /// Fills outputs of any rank from inputs of any rank, one element at a time.
    pub fn map_joint<const I: usize, const O: usize>(
        &mut self,
        mut function: impl FnMut([&'a [f64]; I], [&mut [f64]; O]) -> Result<()>,
    ) -> Result<()> {
        let (inputs, len): ([_; I], _) =
            (std::array::from_fn(|input| self.elements(input)), self.len);
        let mut outputs: SmallVec<[_; 4]> = self
            .outputs
            .iter_mut()
            .map(|output| {
                let width = output.len() / len;
                output.chunks_mut(width)
            })
            .collect();
        for element in 0..len {
            let results = std::array::from_fn(|output| outputs[output].next().unwrap_or_default());
            function(std::array::from_fn(|input| inputs[input].get(element)), results)
                .map_err(|error| error.at(self.start + element, self.shape))?;
        }
        Ok(())
    }
}
