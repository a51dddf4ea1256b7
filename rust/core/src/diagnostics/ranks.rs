//! Ranks, their normal scores, and sample quantiles.

use crate::distributions::Normal;
use crate::distributions::univariate::{Side, Slices};
use crate::simd::BLOCK;

/// The quantile that interpolates between order statistics. It reorders the values.
pub fn quantile(values: &mut [f64], level: f64) -> f64 {
    let position = level * (values.len() - 1) as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let next = above.iter().copied().reduce(|a, b| if b < a { b } else { a });
    below + position.fract() * (next.unwrap_or(below) - below)
}

/// Blom's scores of ranks counted from zero, among `count` values.
fn scores_of(ranks: impl Iterator<Item = f64>, count: usize) -> Vec<f64> {
    let mut scores: Vec<f64> = ranks.map(|rank| (rank + 0.625) / (count as f64 + 0.25)).collect();
    let (zeros, ones) = ([0.0; BLOCK], [1.0; BLOCK]);
    for levels in scores.chunks_mut(BLOCK) {
        levels.copy_from_slice(&Normal::points(
            [&zeros[..levels.len()], &ones[..levels.len()]],
            levels,
            Side::Lower,
        ));
    }
    scores
}

/// The scores of the ranks of `count` distinct values, which is an even number.
pub fn normal_scores(count: usize) -> Vec<f64> {
    let mut scores = scores_of((0..count / 2).map(|rank| rank as f64), count);
    scores.reserve_exact(count / 2);
    (0..count / 2).rev().for_each(|rank| scores.push(-scores[rank]));
    scores
}

/// Values in increasing order, each with the place that it came from.
pub struct Sorted(pub Vec<(f64, u32)>);

impl Sorted {
    /// A radix sort on each value's position in the range, then a comparison sort within each bin.
    pub fn new(values: &[f64]) -> Self {
        let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        });
        let bits = (values.len().ilog2() + 5).div_ceil(2).min(12);
        let (bins, scale) =
            (1usize << bits, ((1u32 << (2 * bits)) - 1) as f64 / (0.5 * high - 0.5 * low));
        let key = |(place, value): (usize, &f64)| {
            u64::from((((0.5 * value - 0.5 * low) * scale) as u32).min((1 << (2 * bits)) - 1)) << 32
                | place as u64
        };
        let mut keys: Vec<u64> = values.iter().enumerate().map(key).collect();
        let mut moved = vec![0; keys.len()];
        for shift in [32, 32 + bits] {
            let bin = |key: u64| (key >> shift) as usize & (bins - 1);
            let mut starts = vec![0u32; bins + 1];
            keys.iter().for_each(|&key| starts[bin(key) + 1] += 1);
            (1..bins).for_each(|k| starts[k] += starts[k - 1]);
            for &key in &keys {
                let next = &mut starts[bin(key)];
                (moved[*next as usize], *next) = (key, *next + 1);
            }
            std::mem::swap(&mut keys, &mut moved);
        }
        let mut sorted: Vec<(f64, u32)> =
            keys.iter().map(|&key| (values[key as u32 as usize], key as u32)).collect();
        let mut next = 1;
        while next < sorted.len() {
            if sorted[next].0 < sorted[next - 1].0 {
                let same_bin = |&&key: &&u64| key >> 32 == keys[next] >> 32;
                let start = next - keys[..next].iter().rev().take_while(same_bin).count();
                next += keys[next..].iter().take_while(same_bin).count();
                sorted[start..next].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
            next += 1;
        }
        Self(sorted)
    }

    /// The distances from the median of an even number of values, merged outwards from it.
    pub fn folded(&self) -> Self {
        let (count, half) = (self.0.len(), self.0.len() / 2);
        let median = 0.5 * (self.0[half - 1].0 + self.0[half].0);
        let (mut below, mut above) = (half - 1, half);
        let distance = |index: usize| {
            self.0.get(index).map_or(f64::INFINITY, |entry| (entry.0 - median).abs())
        };
        let nearest = |_| {
            let down = distance(below) <= distance(above) && below < count;
            let index = if down { below } else { above };
            (below, above) = (below.wrapping_sub(usize::from(down)), above + usize::from(!down));
            (distance(index), self.0[index].1)
        };
        Self((0..count).map(nearest).collect())
    }

    /// Each value's score, in the original order. Ties get the score of their mean rank.
    pub fn normalised(&self, scores: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; self.0.len()];
        self.0.iter().zip(scores).for_each(|(&(_, place), &score)| out[place as usize] = score);
        let (mut ties, mut start) = (Vec::new(), 0);
        for run in self.0.chunk_by(|a, b| a.0 == b.0) {
            if run.len() > 1 {
                ties.push((start as f64 + 0.5 * (run.len() - 1) as f64, run));
            }
            start += run.len();
        }
        for ((_, run), score) in ties.iter().zip(scores_of(ties.iter().map(|tie| tie.0), out.len()))
        {
            run.iter().for_each(|&(_, place)| out[place as usize] = score);
        }
        out
    }
}
