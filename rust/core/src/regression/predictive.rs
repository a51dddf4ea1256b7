//! Joint draws of the responses of new rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::posterior::Posterior;
use super::sampler::{Plan, Sampler};
use crate::array::Array;
use crate::error::Result;
use crate::random::{Key, Stream, fill_normal};
use crate::simd::dispatch;
use crate::{memory, parallel};

impl Posterior {
    /// Draws shaped (draw, row). `noise` is as for [`Self::marginals`].
    pub fn predictive_draws(
        &self,
        rows: MatRef<'_, f64>,
        noise: Option<&[f64]>,
        draws: usize,
        key: Key,
    ) -> Result<Array> {
        let (count, width) = rows.shape();
        let mut out = memory::zeros(&[draws, count], "so many predictive draws")?;
        if !out.is_empty() {
            let [coefficients, sigmas] =
                self.sample(Sampler::Collapsed, Plan { chains: 1, draws, key: key.child(0) })?;
            let noise_sds: Vec<f64> =
                noise.unwrap_or_default().iter().map(|variance| variance.sqrt()).collect();
            let length = (32_768 / count).max(16);
            parallel::for_each(out.chunks_mut(length * count).enumerate(), |(task, out)| {
                if noise.is_some() {
                    dispatch!(simd => fill_normal(&mut Stream::new(simd, key.child(1), task as u64), out));
                    for (draw, sigma) in out.chunks_mut(count).zip(&sigmas.values[task * length..])
                    {
                        draw.iter_mut()
                            .zip(&noise_sds)
                            .for_each(|(value, sd)| *value *= sigma * sd);
                    }
                }
                let length_here = out.len() / count;
                let coefficients = MatRef::from_row_major_slice(
                    &coefficients.values[task * length * width..][..length_here * width],
                    length_here,
                    width,
                );
                matmul(
                    MatMut::from_row_major_slice_mut(out, length_here, count),
                    Accum::Add,
                    coefficients,
                    rows.transpose(),
                    1.0,
                    Par::Seq,
                );
                Ok(())
            })?;
        }
        Ok(Array::new(&[draws, count], out))
    }
}
