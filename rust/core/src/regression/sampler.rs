//! Draws from the linear model's posterior. No step's cost depends on the number of rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::posterior::{Posterior, Variance};
use super::variance::Envelope;
use crate::array::Array;
use crate::error::Result;
use crate::linalg::multiply;
use crate::random::{Key, Stream, fill_gamma, fill_normal};
use crate::simd::{Lanes, Simd, dispatch, simd};
use crate::{memory, parallel};

/// Draws that share a stream and a matrix product.
const BLOCK: usize = 256;
/// Work that takes less than about this many multiplications is not worth a thread.
const TASK_WORK: usize = 400_000;

/// How the variance is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sampler {
    /// From its marginal, so that the draws are independent.
    Collapsed,
    /// Given the last coefficients, unless it has several modes, between which that cannot move.
    Gibbs,
}

/// How many draws to make, and from which key.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The number of chains.
    pub chains: usize,
    /// The number of draws in each.
    pub draws: usize,
    /// Each chain takes a child of this.
    pub key: Key,
}

impl Plan {
    /// Room for `width` numbers in each draw.
    pub fn allocate(&self, width: usize) -> Result<Array> {
        let shape = [self.chains, self.draws, width];
        Ok(Array::new(&shape, memory::zeros(&shape, "so many draws")?))
    }
}

/// Draws variances with the coefficients integrated out.
pub(super) struct Collapsed<'a> {
    posterior: &'a Posterior,
    envelope: Option<Envelope>,
}

impl<'a> Collapsed<'a> {
    pub fn new(posterior: &'a Posterior) -> Self {
        let envelope = if let Variance::Tabulated(grid) = &posterior.variance {
            Some(Envelope::new(&posterior.marginal, grid))
        } else {
            None
        };
        Self { posterior, envelope }
    }

    #[simd]
    pub fn sample<S: Simd>(&self, stream: &mut Stream<S>, out: &mut [f64]) {
        let marginal = &self.posterior.marginal;
        match (&self.posterior.variance, &self.envelope) {
            (_, Some(envelope)) => envelope.sample(stream, marginal, out),
            (&Variance::Fixed(variance), _) => out.fill(variance),
            _ => {
                fill_gamma(stream, &vec![marginal.power; out.len()], out);
                for draw in out {
                    *draw = (marginal.scale / *draw).min(f64::MAX);
                }
            }
        }
    }
}

impl Posterior {
    /// The coefficients, shaped (chain, draw, coefficient), and the residual sd, shaped (chain, draw, 1).
    pub fn sample(&self, sampler: Sampler, plan: Plan) -> Result<[Array; 2]> {
        let width = self.width();
        memory::require(
            plan.chains as f64 * plan.draws as f64 * (width + 1) as f64,
            "so many draws",
        )?;
        let (mut coefficients, mut sigmas) = (plan.allocate(width)?, plan.allocate(1)?);
        let chained = sampler == Sampler::Gibbs
            && match &self.variance {
                Variance::Fixed(_) => false,
                Variance::InverseGamma => true,
                Variance::Tabulated(grid) => !grid.is_multimodal(),
            };
        let length = if chained {
            plan.draws
        } else {
            (TASK_WORK / (width + 10).pow(2) * 16).max(1).next_multiple_of(BLOCK)
        };
        let mut tasks = Vec::new();
        for (chain, (coefficients, sigmas)) in coefficients
            .values
            .chunks_mut(plan.draws * width)
            .zip(sigmas.values.chunks_mut(plan.draws))
            .enumerate()
        {
            let pieces = coefficients.chunks_mut(length * width).zip(sigmas.chunks_mut(length));
            tasks.extend(
                pieces.enumerate().map(|(piece, outputs)| {
                    (plan.key.child(chain as u64), piece * length, outputs)
                }),
            );
        }
        let collapsed = Collapsed::new(self);
        let is_small = plan.chains * plan.draws * (width + 10).pow(2) < 10 * TASK_WORK;
        parallel::for_each_unless(
            is_small,
            tasks.into_iter(),
            |(key, first, (coefficients, sigmas))| {
                let (mut state, total) = (None, sigmas.len());
                let mut scratch = vec![0.0; 2 * BLOCK.min(total) * width];
                for (block, outputs) in
                    coefficients.chunks_mut(BLOCK * width).zip(sigmas.chunks_mut(BLOCK)).enumerate()
                {
                    let state = chained.then_some(&mut state);
                    dispatch!(simd => {
                        let stream = &mut Stream::new(simd, key, (first / BLOCK + block) as u64);
                        self.sample_block(stream, &collapsed, state, &mut scratch, outputs);
                    });
                    if block % 16 == 15 || width > 200 {
                        parallel::report((block * BLOCK) as f64 / total as f64)?;
                    }
                }
                Ok(())
            },
        )?;
        Ok([coefficients, sigmas])
    }

    /// Fills a block of draws. `chain` holds the two-block chain's variance, if that is the sampler.
    #[simd]
    fn sample_block<S: Simd>(
        &self,
        stream: &mut Stream<S>,
        collapsed: &Collapsed<'_>,
        chain: Option<&mut Option<f64>>,
        scratch: &mut [f64],
        (coefficients, variances): (&mut [f64], &mut [f64]),
    ) {
        let (simd, count, width) = (stream.simd(), variances.len(), self.width());
        let (normals, unrotated) = scratch[..2 * count * width].split_at_mut(count * width);
        let (flat, informed) = normals.split_at_mut(count * self.flat);
        fill_normal(stream, flat);
        if !informed.is_empty() {
            // Singular vectors are arbitrary in sign, and wherever values tie. Rotating the normals
            // by them cancels that, so the draws are a continuous function of the statistics.
            fill_normal(stream, &mut unrotated[..informed.len()]);
            let side = self.rotation.nrows();
            let unrotated =
                MatRef::from_column_major_slice(&unrotated[..informed.len()], count, side);
            multiply(
                MatMut::from_column_major_slice_mut(informed, count, side),
                unrotated,
                self.rotation.as_ref(),
            );
        }
        match chain {
            None => collapsed.sample(stream, variances),
            Some(state) => {
                // The chain starts in equilibrium.
                let mut first = [state.unwrap_or(0.0)];
                if state.is_none() {
                    collapsed.sample(stream, &mut first);
                }
                *state = Some(self.alternate(stream, first[0], normals, variances));
            }
        }

        let sds = &mut unrotated[..count];
        for (sd, variance) in sds.iter_mut().zip(&*variances) {
            *sd = variance.sqrt();
        }
        for (index, column) in normals.chunks_mut(count).enumerate() {
            let [strength, misfit, precision] = self.coordinate(index);
            for start in (0..if strength == 0.0 { 0 } else { count }).step_by(Lanes::<S>::LEN) {
                let mut t = Lanes::load(simd, &column[start..]) * Lanes::load(simd, &sds[start..]);
                if precision > 0.0 {
                    let root =
                        1.0 / (Lanes::load(simd, &variances[start..]) + strength * strength).sqrt();
                    t = root.mul_add(strength * misfit, t) * root;
                }
                t.store(&mut column[start..]);
            }
        }
        variances.copy_from_slice(sds);
        for row in coefficients.chunks_exact_mut(width) {
            for (out, origin) in row.iter_mut().zip(&self.origin) {
                *out = *origin;
            }
        }
        let (out, coordinates) = (
            MatMut::from_row_major_slice_mut(coefficients, count, width),
            MatRef::from_column_major_slice(normals, count, width),
        );
        matmul(out, Accum::Add, coordinates, self.basis.transpose(), 1.0, Par::Seq);
    }

    /// Runs the two-block chain from a variance, and returns the variance that comes next.
    ///
    /// The coefficients drawn given each variance matter to the next only through their residual
    /// sum of squares, which is the least one plus a square for each coordinate.
    #[simd]
    fn alternate<S: Simd>(
        &self,
        stream: &mut Stream<S>,
        mut variance: f64,
        normals: &[f64],
        variances: &mut [f64],
    ) -> f64 {
        let (simd, count, marginal) = (stream.simd(), variances.len(), &self.marginal);
        fill_gamma(stream, &vec![self.noise.parameters()[0] + 0.5 * self.rows; count], variances);
        let mut flat_squares = vec![0.0; count];
        for column in normals.chunks(count).take(self.flat) {
            for (sum, z) in flat_squares.iter_mut().zip(column) {
                *sum += z * z;
            }
        }
        // A row for each draw, padded to whole lanes by coordinates that add nothing.
        let seen = marginal.strengths.len();
        let padded = seen.next_multiple_of(Lanes::<S>::LEN);
        let (mut scaled, mut squares, mut misfits) =
            (vec![0.0; count * padded], vec![1.0; padded], vec![0.0; padded]);
        for (i, column) in normals.chunks(count).skip(self.flat).take(seen).enumerate() {
            (squares[i], misfits[i]) = (marginal.strengths[i].powi(2), marginal.misfits[i]);
            for (draw, z) in column.iter().enumerate() {
                scaled[draw * padded + i] = marginal.strengths[i] * z;
            }
        }
        for (draw, slot) in variances.iter_mut().enumerate() {
            let mut sum = Lanes::splat(simd, 0.0);
            for start in (0..padded).step_by(Lanes::<S>::LEN) {
                let shrinkage = variance / (Lanes::load(simd, &squares[start..]) + variance);
                let offset = -shrinkage * Lanes::load(simd, &misfits[start..]);
                let residual = shrinkage
                    .sqrt()
                    .mul_add(Lanes::load(simd, &scaled[draw * padded + start..]), offset);
                sum = residual.mul_add(residual, sum);
            }
            let excess = variance * flat_squares[draw] + if seen > 0 { sum.sum() } else { 0.0 };
            (*slot, variance) =
                (variance, ((marginal.scale + 0.5 * excess) * (1.0 / *slot)).min(f64::MAX));
        }
        variance
    }
}
