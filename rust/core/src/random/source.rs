//! Variates one at a time, for Markov chains, whose next need depends on the last result.

use super::{Key, Stream, fill_gamma, fill_normal, fill_uniform};
use crate::simd::{BLOCK, dispatch};

/// Hands out variates from blocks that are made in lanes.
pub struct Source {
    key: Key,
    streams: u64,
    uniforms: Vec<f64>,
    normals: Vec<f64>,
}

impl Source {
    /// The source with this key.
    pub fn new(key: Key) -> Self {
        Self { key, streams: 0, uniforms: Vec::new(), normals: Vec::new() }
    }

    fn next_stream(&mut self) -> (Key, u64) {
        self.streams += 1;
        (self.key, self.streams)
    }

    /// A uniform on (0, 1].
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        self.uniforms.pop().unwrap_or_else(|| {
            let (key, index) = self.next_stream();
            self.uniforms.resize(BLOCK, 0.0);
            dispatch!(simd => fill_uniform(&mut Stream::new(simd, key, index), &mut self.uniforms));
            self.uniform()
        })
    }

    /// A whole number below `count`.
    #[inline]
    pub fn index(&mut self, count: usize) -> usize {
        ((self.uniform() * count as f64) as usize).min(count - 1)
    }

    /// Fills a slice with standard normals.
    pub fn normals(&mut self, out: &mut [f64]) {
        if self.normals.len() < out.len() {
            let (key, index) = self.next_stream();
            self.normals.resize(out.len().max(BLOCK), 0.0);
            dispatch!(simd => fill_normal(&mut Stream::new(simd, key, index), &mut self.normals));
        }
        let kept = self.normals.len() - out.len();
        out.copy_from_slice(&self.normals[kept..]);
        self.normals.truncate(kept);
    }

    /// A standard normal.
    pub fn normal(&mut self) -> f64 {
        let mut out = [0.0];
        self.normals(&mut out);
        out[0]
    }

    /// Unit-rate gamma variates of one shape.
    pub fn gammas(&mut self, shape: f64, count: usize) -> Vec<f64> {
        let ((key, index), mut out) = (self.next_stream(), vec![0.0; count]);
        let shapes = vec![shape; count];
        dispatch!(simd => fill_gamma(&mut Stream::new(simd, key, index), &shapes, &mut out));
        out
    }

    /// Indices whose chances are proportional to some weights.
    pub fn choose_many(&mut self, weights: &[f64], count: usize) -> Vec<usize> {
        let mut totals = weights.to_vec();
        (1..totals.len()).for_each(|k| totals[k] += totals[k - 1]);
        let place = |level: f64| totals.partition_point(|&total| total < level);
        (0..count).map(|_| place(self.uniform() * totals[totals.len() - 1])).collect()
    }

    /// An index whose chance is proportional to its weight.
    pub fn choose(&mut self, weights: &[f64]) -> usize {
        let (mut rest, mut chosen) = (self.uniform() * weights.iter().sum::<f64>(), 0);
        for (index, &weight) in weights.iter().enumerate() {
            if rest > 0.0 && weight > 0.0 {
                (chosen, rest) = (index, rest - weight);
            }
        }
        chosen
    }
}
