//! One Markov chain, which updates each block in turn.

use super::block::Block;
use super::factor::Factor;
use super::model::Model;
use super::quadratic::{Quadratic, Tangent};
use crate::error::Result;
use crate::parallel;
use crate::random::Source;
use crate::sampling::{Axes, Hamiltonian, Point, StepSearch};
use crate::simd::dispatch;

/// In warm-up, this share of the steps also time a path until it turns back.
const TIMED_SHARE: f64 = 0.15;
/// A tuned step below this, which is below the first step too, shows a poor quadratic model.
const ROUGH_STEP: f64 = 0.55;

/// What warm-up has settled, which all the chains share.
pub struct Tuning {
    pub quadratic: Quadratic,
    /// For each block's spreads.
    pub axes: Vec<Axes>,
    /// For each block's coordinates.
    pub paths: Vec<Hamiltonian>,
}

/// What a chain learns of one block in warm-up.
pub struct Lesson {
    pub search: StepSearch,
    pub turns: Vec<f64>,
}

/// A state and spreads, with the randomness that moves them.
pub struct Chain {
    pub state: Vec<f64>,
    pub spreads: Vec<f64>,
    pub source: Source,
}

impl Chain {
    /// Takes steps, and calls `visit` after each. With lessons to fill, it also adapts its step.
    pub fn run(
        &mut self,
        (model, blocks, tuning): (&Model, &[Block], &Tuning),
        steps: usize,
        lessons: &mut [Lesson],
        mut visit: impl FnMut(usize, &Self),
    ) -> Result<()> {
        let quadratic = &tuning.quadratic;
        let mut factors: Vec<Factor<'_>> =
            blocks.iter().enumerate().map(|block| Factor::new(model, quadratic, block)).collect();
        // A lone block finds its factor and its point as it left them.
        let (mut paths, mut kept) = (tuning.paths.clone(), None);
        for step in 0..steps {
            for (index, factor) in factors.iter_mut().enumerate() {
                let (tangent, axes) =
                    (quadratic.tangent(model, factor.block, &self.state), &tuning.axes[index]);
                let is_rough =
                    tuning.paths[index].step < ROUGH_STEP && !factor.block.1.spreads.is_empty();
                if is_rough {
                    self.interweave(model, factor.block.1, axes);
                }
                let last = kept.take().filter(|_| blocks.len() == 1 && !is_rough);
                let mut point = last.unwrap_or_else(|| self.enter(model, factor, &tangent));
                if model.family.is_gaussian() {
                    point.value = self.move_spreads(factor, &tangent, axes, point.value, None);
                    self.source.normals(&mut point.position);
                } else {
                    point.value = self.move_spreads(
                        factor,
                        &tangent,
                        axes,
                        point.value,
                        Some(&point.position),
                    );
                    self.move_state(factor, &mut point, &mut paths[index], lessons.get_mut(index))?;
                }
                factor.colour(&point.position, &mut self.state);
                kept = Some(point);
            }
            visit(step, self);
            parallel::report(step as f64 / steps as f64)?;
        }
        Ok(())
    }

    /// Factors a block, and finds the chain's place in its coordinates.
    fn enter(&mut self, model: &Model, factor: &mut Factor<'_>, tangent: &Tangent) -> Point {
        let (value, zeros) = (factor.update(tangent, &self.spreads), vec![0.0; factor.len()]);
        if model.family.is_gaussian() {
            return Point { position: zeros, gradient: Vec::new(), value };
        }
        let (position, mut gradient) = (factor.whiten(&self.state), zeros);
        let wanted = factor.block.1.spreads.is_empty().then_some(&mut gradient[..]);
        let value = factor.ln_density(&position, &mut self.state, wanted);
        Point { position, gradient, value }
    }

    /// Updates ξ: any coordinates that paths hold fixed by a slice, and the rest by a path.
    fn move_state(
        &mut self,
        factor: &Factor<'_>,
        point: &mut Point,
        path: &mut Hamiltonian,
        lesson: Option<&mut Lesson>,
    ) -> Result<()> {
        let (Self { state, source, .. }, first) = (self, point.position.len() - path.held);
        if path.held > 0 {
            let mut own = point.position[first..].to_vec();
            Axes::about(vec![0.0; path.held], 1.2).sweep(&mut own, point.value, source, |own| {
                point.position[first..].copy_from_slice(own);
                factor.ln_density(&point.position, state, None)
            });
        }
        let mut density = |position: &[f64], gradient: &mut [f64]| {
            factor.ln_density(position, state, Some(gradient))
        };
        if path.held > 0 || !factor.block.1.spreads.is_empty() {
            point.value = density(&point.position, &mut point.gradient);
        }
        let chance = path.advance(point, source, &mut density)?;
        if let Some(lesson) = lesson {
            path.step = lesson.search.next(chance);
            if source.uniform() < TIMED_SHARE {
                lesson.turns.extend(path.turn(point, source, density)?);
            }
        }
        Ok(())
    }

    /// Updates a block's spreads with its effects held, and then with them scaled by their sds.
    ///
    /// Between them, these move the sds where the quadratic model is poor (Yu and Meng 2011), as it
    /// is for groups whose responses are all alike.
    fn interweave(&mut self, model: &Model, block: &Block, axes: &Axes) {
        let Self { state, spreads, source } = self;
        for is_scaled in [false, true] {
            let (first_state, first_spreads) = (state.clone(), spreads.clone());
            let mut ln_density = |own: &[f64]| {
                block.spreads.iter().zip(own).for_each(|(&place, &spread)| spreads[place] = spread);
                let mut value = 0.0;
                for term in block.terms.iter().map(|&term| &model.terms[term]) {
                    let effects = &mut state[term.effects.clone()];
                    if is_scaled {
                        effects.copy_from_slice(&first_state[term.effects.clone()]);
                        value += term.rescale(effects, [&first_spreads, spreads]);
                    }
                    let (covariance, pull) =
                        (term.covariance(spreads), &mut vec![0.0; effects.len()]);
                    value += dispatch!(simd => covariance.ln_density(simd, effects, pull));
                }
                value + if is_scaled { model.ln_likelihood(state, None, None) } else { 0.0 }
            };
            let mut own: Vec<f64> = block.spreads.iter().map(|&k| first_spreads[k]).collect();
            let value = ln_density(&own);
            axes.sweep(&mut own, value, source, ln_density);
        }
    }

    /// Updates a block's spreads from their log density `value`, and gives the new one.
    ///
    /// With a `position` ξ held fixed, the target is exact. Without, it is the quadratic model's,
    /// with the block integrated out.
    pub fn move_spreads(
        &mut self,
        factor: &mut Factor<'_>,
        tangent: &Tangent,
        axes: &Axes,
        value: f64,
        position: Option<&[f64]>,
    ) -> f64 {
        let (Self { state, spreads, source }, places) = (self, &factor.block.1.spreads);
        let mut own: Vec<f64> = places.iter().map(|&place| spreads[place]).collect();
        axes.sweep(&mut own, value, source, |own| {
            places.iter().zip(own).for_each(|(&place, &spread)| spreads[place] = spread);
            let marginal = factor.update(tangent, spreads);
            match position {
                Some(position) if marginal.is_finite() => factor.ln_density(position, state, None),
                _ => marginal,
            }
        })
    }
}
