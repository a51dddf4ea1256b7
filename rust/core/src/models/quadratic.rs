//! A quadratic model of the log likelihood, averaged over some states.
//!
//! Over posterior draws, the mean gradient and the mean curvature give the best such model even
//! where the mode is far from typical, as it is under separation. Curvatures are differences of
//! slopes, so a family needs no second derivatives, and their errors cost only efficiency.

use std::borrow::Cow;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::block::Block;
use super::likelihood::Probe;
use super::model::{Model, PANEL};
use crate::error::Result;
use crate::linalg::{add_scaled, dot};
use crate::simd::{Lanes, Simd, dispatch, simd};
use crate::{memory, parallel};

const NUDGE: f64 = 1e-6;

/// The value and gradient at the model's centre, in one block's coordinates.
#[derive(Clone)]
pub struct Tangent {
    pub level: f64,
    pub gradient: Vec<f64>,
}

/// The curvature in one block's effects.
pub struct Part {
    /// Z′WZ, in the block's pattern.
    pub sparse: Vec<f64>,
    /// The curvature between the effects and each coordinate of the border, column after column.
    pub coupling: Vec<f64>,
    tangent: Tangent,
}

/// The model. Where sigma is one of the spreads, it is that for sigma = 1.
pub struct Quadratic {
    pub centre: Vec<f64>,
    level: f64,
    /// Each row's slope in η.
    slopes: Vec<f64>,
    /// The slope in each free extra parameter.
    extra_slopes: Vec<f64>,
    /// Each row's curvature between η and itself, and then between η and each extra parameter.
    curvatures: Vec<Vec<f64>>,
    pub border: Mat<f64>,
    pub parts: Vec<Part>,
}

impl Quadratic {
    pub fn new(model: &Model, blocks: &[Block], states: &[&[f64]]) -> Result<Self> {
        let (side, extras) = (model.border().len(), model.border().len() - model.width());
        let count = (model.rows * (extras + 4) + 4 * side * (model.effects() + side)) as f64;
        memory::require(count, "a model with so many rows and groups")?;
        let mut quadratic = Self {
            centre: vec![0.0; model.border().end],
            level: 0.0,
            slopes: vec![0.0; model.rows],
            extra_slopes: vec![0.0; extras],
            curvatures: vec![vec![0.0; model.rows]; 1 + extras],
            border: Mat::zeros(side, side),
            parts: Vec::new(),
        };
        for state in states {
            quadratic.add_state(model, state, 1.0 / states.len() as f64)?;
        }
        // A row that bends the wrong way, as an outlier under a t does, counts for nothing.
        quadratic.curvatures[0].iter_mut().for_each(|weight| *weight = weight.max(0.0));
        let coupling = quadratic.sum_rows(model)?;
        for block in blocks {
            let ranges = &block.ranges(model)[..block.terms.len()];
            let own = |j: usize| {
                ranges
                    .iter()
                    .flat_map(|range| &coupling[j * model.effects()..][range.clone()])
                    .copied()
                    .collect::<Vec<_>>()
            };
            quadratic.parts.push(Part {
                sparse: block.products(model, &quadratic.curvatures[0]),
                coupling: (0..side).flat_map(own).collect(),
                tangent: dispatch!(simd => quadratic.tangent_at(simd, model, block, &[], &[])),
            });
        }
        Ok(quadratic)
    }

    /// Adds a share of the slopes and curvatures at one state.
    fn add_state(&mut self, model: &Model, state: &[f64], share: f64) -> Result<()> {
        let (first_extra, width) = (model.coefficients().end, model.width());
        let look = |state: &[f64], shift: f64| {
            let (mut slopes, mut gradient) = (vec![0.0; model.rows], vec![0.0; state.len()]);
            let wanted = (state.len() > first_extra).then_some(&mut gradient[..]);
            model.ln_likelihood(state, wanted, Some(Probe { shift, slopes: &mut slopes }));
            parallel::checkpoint().map(|()| (slopes, gradient.split_off(first_extra)))
        };
        let (slopes, extra_slopes) = look(state, 0.0)?;
        add_scaled(&mut self.centre, share, state);
        add_scaled(&mut self.slopes, share, &slopes);
        add_scaled(&mut self.extra_slopes, share, &extra_slopes);
        if model.family.is_gaussian() {
            for ((weight, root), slope) in
                self.curvatures[0].iter_mut().zip(&model.columns[1]).zip(slopes)
            {
                *weight += share * root * root;
                self.level -= 0.5 * share * (slope / root).powi(2);
            }
            return Ok(());
        }
        let unit = if model.family.has_sigma() {
            model.extras(state)[0] / model.columns[1][0]
        } else {
            1.0
        };
        for (index, curvatures) in self.curvatures.iter_mut().enumerate() {
            let (mut moved, step) = (state.to_vec(), if index == 0 { NUDGE * unit } else { NUDGE });
            if index > 0 {
                moved[first_extra + index - 1] += step;
            }
            let (nudged, nudged_extras) = look(&moved, if index == 0 { step } else { 0.0 })?;
            for ((curvature, before), after) in curvatures.iter_mut().zip(&slopes).zip(nudged) {
                *curvature += share * (before - after) / step;
            }
            for (k, (before, after)) in
                extra_slopes.iter().zip(nudged_extras).enumerate().take(index)
            {
                self.border[(width + k, width + index - 1)] += share * (before - after) / step;
            }
        }
        Ok(())
    }

    /// Completes the border's upper triangle, and gives its curvature with all the effects.
    fn sum_rows(&mut self, model: &Model) -> Result<Vec<f64>> {
        let (side, width, effects) = (model.border().len(), model.width(), model.effects());
        let (mut coupling, mut weighted) = (vec![0.0; side * effects], vec![0.0; side * PANEL]);
        for first in (0..model.rows).step_by(PANEL) {
            let count = PANEL.min(model.rows - first);
            for (j, column) in weighted.chunks_mut(PANEL).enumerate() {
                let column = &mut column[..count];
                column.copy_from_slice(
                    &self.curvatures[(j + 1).saturating_sub(width)][first..][..count],
                );
                if j < width {
                    let values = &model.design[first * width + j * PANEL..];
                    column.iter_mut().zip(values).for_each(|(weight, x)| *weight *= x);
                }
                for term in &model.terms {
                    term.scatter(first, column, &mut coupling[j * effects..][term.effects.clone()]);
                }
            }
            let weighted = MatRef::from_column_major_slice(&weighted, PANEL, side);
            let out = self.border.as_mut().subrows_mut(0, width);
            matmul(out, Accum::Add, model.panel(first).transpose(), weighted, 1.0, Par::Seq);
            if first % (64 * PANEL) == 0 {
                parallel::checkpoint()?;
            }
        }
        Ok(coupling)
    }

    /// A block's tangent, with the effects outside it held where a state has them.
    pub fn tangent(
        &self,
        model: &Model,
        (index, block): (usize, &Block),
        state: &[f64],
    ) -> Cow<'_, Tangent> {
        let others: Vec<usize> =
            (0..model.terms.len()).filter(|term| !block.terms.contains(term)).collect();
        if others.is_empty() {
            return Cow::Borrowed(&self.parts[index].tangent);
        }
        let moves: Vec<f64> = state.iter().zip(&self.centre).map(|(to, from)| to - from).collect();
        Cow::Owned(dispatch!(simd => self.tangent_at(simd, model, block, &others, &moves)))
    }

    #[simd]
    fn tangent_at<S: Simd>(
        &self,
        simd: S,
        model: &Model,
        block: &Block,
        others: &[usize],
        moves: &[f64],
    ) -> Tangent {
        let (mut level, mut extras) = (self.level, self.extra_slopes.clone());
        let (mut gradient, mut sums) =
            (vec![0.0; block.size], vec![Lanes::splat(simd, 0.0); model.width()]);
        for first in (0..model.rows).step_by(PANEL) {
            let (count, mut shifts, mut slopes) =
                (PANEL.min(model.rows - first), [0.0; PANEL], [0.0; PANEL]);
            let (shifts, before) = (&mut shifts[..count], &self.slopes[first..][..count]);
            for &term in others {
                model.terms[term].gather(first, &moves[model.terms[term].effects.clone()], shifts);
            }
            for (((slope, before), weight), shift) in
                slopes.iter_mut().zip(before).zip(&self.curvatures[0][first..]).zip(&*shifts)
            {
                *slope = before - weight * shift;
            }
            level += 0.5 * (dot(simd, shifts, before) + dot(simd, shifts, &slopes));
            for (slope, curvatures) in extras.iter_mut().zip(&self.curvatures[1..]) {
                *slope -= dot(simd, shifts, &curvatures[first..]);
            }
            model.accumulate(first, &slopes, &mut sums);
            let mut start = 0;
            for &term in &block.terms {
                model.terms[term].scatter(first, &slopes[..count], &mut gradient[start..]);
                start += model.terms[term].effects.len();
            }
        }
        for sum in sums {
            gradient.push(sum.sum());
        }
        gradient.extend(extras);
        Tangent { level, gradient }
    }
}
