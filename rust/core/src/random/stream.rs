//! Sixteen xoshiro256++ generators side by side (Blackman and Vigna 2021).

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use crate::simd::tables::{COSINE, SINE};
use crate::simd::{Lanes, polynomial, simd};

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
/// Values that a stream makes at once, on every processor.
pub const CHUNK: usize = 16;

/// The finaliser of SplitMix64: a bijection in which every bit affects every other.
#[inline(always)]
pub fn mix(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// 128 bits of seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub [u64; 2]);

impl Key {
    /// An unrelated key for each label.
    #[must_use]
    pub fn child(self, label: u64) -> Self {
        let first = self.word(!label);
        Self([first, self.word(first)])
    }

    #[inline(always)]
    fn word(self, counter: u64) -> u64 {
        mix(mix(counter.wrapping_mul(GOLDEN).wrapping_add(self.0[0])) ^ self.0[1])
    }
}

/// A source of uniform and normal variates.
pub struct Stream<S: Simd> {
    state: [[u64x8<S>; 4]; 2],
    /// Uniforms made for [`Self::uniform`], of which `unused` remain.
    spare: [f64; CHUNK],
    unused: usize,
}

impl<S: Simd> ExtractToken for Stream<S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.state[0][0].token()
    }
}

impl<S: Simd> Stream<S> {
    /// The stream with this index under a key.
    #[simd]
    pub fn new(simd: S, key: Key, index: u64) -> Self {
        let mut words = [0; 4 * CHUNK];
        for (offset, word) in (0..).zip(&mut words) {
            *word = key.word(index << 6 | offset);
        }
        let mut state = [[u64x8::splat(simd, 0); 4]; 2];
        for (vector, words) in state.as_flattened_mut().iter_mut().zip(words.as_chunks::<8>().0) {
            *vector = u64x8::from_slice(simd, words);
        }
        Self { state, spare: [0.0; CHUNK], unused: 0 }
    }

    /// The token that the stream was made with.
    #[inline(always)]
    pub fn simd(&self) -> S {
        self.token()
    }

    /// Uniforms on (0, 1]. All 64 bits are used, so the smallest is 2⁻⁶⁵.
    #[inline(always)]
    pub fn uniforms(&mut self) -> [f64; CHUNK] {
        const UNIT: f64 = 1.0 / (1u128 << 64) as f64;
        let mut out = [0.0; CHUNK];
        for ([s0, s1, s2, s3], out) in self.state.iter_mut().zip(out.as_chunks_mut::<8>().0) {
            let sum = *s0 + *s3;
            let bits = ((sum << 23) | (sum >> 41)) + *s0;
            let shifted = *s1 << 17;
            *s2 ^= *s0;
            *s3 ^= *s1;
            *s1 ^= *s2;
            *s0 ^= *s3;
            *s2 ^= shifted;
            *s3 = (*s3 << 45) | (*s3 >> 19);
            bits.to_float::<f64x8<S>>().mul_add(UNIT, UNIT / 2.0).store_slice(out);
        }
        out
    }

    /// One uniform on (0, 1].
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        if self.unused == 0 {
            (self.spare, self.unused) = (self.uniforms(), CHUNK);
        }
        self.unused -= 1;
        self.spare[self.unused]
    }

    /// Standard normals by the Box–Muller transform, which has no branch. They reach 9.49.
    #[inline(always)]
    pub fn normals(&mut self) -> [[f64; CHUNK]; 2] {
        let simd = self.simd();
        let mut pair = [self.uniforms(), self.uniforms()];
        for start in (0..CHUNK).step_by(Lanes::<S>::LEN) {
            let radius = (-2.0 * Lanes::load(simd, &pair[0][start..]).ln_normal()).abs().sqrt();
            let half_turn = Lanes::load(simd, &pair[1][start..]) - 0.5;
            let square = half_turn * half_turn;
            let (sine, cosine) =
                (half_turn * polynomial(square, &SINE), polynomial(square, &COSINE));
            ((cosine - sine) * (cosine + sine) * radius).store(&mut pair[0][start..]);
            ((sine + sine) * cosine * radius).store(&mut pair[1][start..]);
        }
        pair
    }
}

/// Fills a slice with uniforms on (0, 1].
#[simd]
pub fn fill_uniform<S: Simd>(stream: &mut Stream<S>, out: &mut [f64]) {
    let (chunks, rest) = out.as_chunks_mut();
    for chunk in chunks {
        *chunk = stream.uniforms();
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&stream.uniforms()[..rest.len()]);
    }
}

/// Fills a slice with standard normals.
#[simd]
pub fn fill_normal<S: Simd>(stream: &mut Stream<S>, out: &mut [f64]) {
    let (chunks, rest) = out.as_chunks_mut::<{ 2 * CHUNK }>();
    for chunk in chunks {
        chunk.copy_from_slice(stream.normals().as_flattened());
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&stream.normals().as_flattened()[..rest.len()]);
    }
}
