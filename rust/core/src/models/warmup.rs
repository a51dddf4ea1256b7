//! Finds the mode, tunes the chains together, and then runs them.

use super::block::Block;
use super::chain::{Chain, Lesson, Tuning};
use super::factor::Factor;
use super::family::Family;
use super::model::Model;
use super::quadratic::Quadratic;
use crate::array::Array;
use crate::batch::Domain;
use crate::error::{Result, invalid};
use crate::parallel;
use crate::random::Source;
use crate::regression::Plan;
use crate::sampling::{Axes, Hamiltonian, StepSearch};

/// The shares of warm-up after which the chains pool what they have learned.
const WINDOWS: [f64; 4] = [0.15, 0.25, 0.35, 0.25];
/// The states that a quadratic model is averaged over.
const SNAPSHOTS: usize = 48;
/// Alternations between the state's mode and draws of the spreads.
const ROUNDS: usize = 5;
const MAX_NEWTON_STEPS: usize = 100;

/// What one chain learns and sees in a window of warm-up.
#[derive(Default)]
struct Record {
    lessons: Vec<Lesson>,
    states: Vec<Vec<f64>>,
    spreads: Vec<Vec<f64>>,
}

impl Model {
    /// Draws shaped (chain, draw, parameter), after each chain discards `warmup` steps.
    ///
    /// The parameters are the coefficients, the family's extra ones, each group term's sds and
    /// correlations, and then each term's effects, column by column.
    pub fn sample(&self, plan: Plan, warmup: usize) -> Result<Array> {
        let mut draws = plan.allocate(self.draw_width())?;
        let blocks = Block::cover(self)?;
        let [state, spreads] = self.start.clone();
        let mut scout = Chain { state, spreads, source: Source::new(plan.key.child(u64::MAX)) };
        let mut tuning = self.seek(&blocks, &mut scout)?;
        let mut chains: Vec<Chain> = (0..plan.chains as u64)
            .map(|index| Source::new(plan.key.child(index)))
            .map(|source| Chain {
                state: scout.state.clone(),
                spreads: scout.spreads.clone(),
                source,
            })
            .collect();
        for (index, share) in WINDOWS.into_iter().enumerate() {
            let steps = (share * warmup as f64).round() as usize;
            self.tune(&blocks, &mut tuning, &mut chains, steps, index + 1 == WINDOWS.len())?;
        }
        let width = self.draw_width();
        let outs = draws.values.chunks_mut(plan.draws * width);
        parallel::for_each(chains.iter_mut().zip(outs), |(chain, out)| {
            chain.run((self, &blocks, &tuning), plan.draws, &mut [], |step, chain| {
                self.report(&chain.state, &chain.spreads, &mut out[step * width..][..width]);
            })
        })?;
        match Domain::Real.first_outside(&draws.values) {
            None => Ok(draws),
            Some(_) => Err(invalid!("the sampler left the range of doubles")
                .remedy("check for a perfect fit, and for priors far from the data's scale")),
        }
    }

    /// Moves a chain near the mode, and gives a first tuning.
    fn seek(&self, blocks: &[Block], chain: &mut Chain) -> Result<Tuning> {
        let own_spreads = |block: &Block, chain: &Chain| {
            block.spreads.iter().map(|&k| chain.spreads[k]).collect()
        };
        let mut quadratic = self.climb(blocks, chain)?;
        for _ in 0..if chain.spreads.is_empty() { 0 } else { ROUNDS } {
            for block in blocks.iter().enumerate() {
                let mut factor = Factor::new(self, &quadratic, block);
                let tangent = quadratic.tangent(self, block, &chain.state);
                let mut value = factor.update(&tangent, &chain.spreads);
                for _ in 0..4 {
                    let axes = Axes::about(own_spreads(block.1, chain), 1.0);
                    value = chain.move_spreads(&mut factor, &tangent, &axes, value, None);
                    parallel::checkpoint()?;
                }
            }
            quadratic = self.climb(blocks, chain)?;
        }
        let axes = blocks.iter().map(|block| Axes::about(own_spreads(block, chain), 0.3)).collect();
        // Counts that are nearly Poisson leave the dispersion a long tail beside a wall, which a
        // slice crosses better than a path does.
        let path = Hamiltonian::holding(usize::from(self.family == Family::NegativeBinomial));
        Ok(Tuning { quadratic, axes, paths: vec![path; blocks.len()] })
    }

    /// Newton's method for the state's mode given the spreads, a block at a time.
    fn climb(&self, blocks: &[Block], chain: &mut Chain) -> Result<Quadratic> {
        // With few rows for each effect, the joint mode would fit them all and have no noise.
        let held = if 3 * self.effects() > self.rows {
            self.coefficients().end
        } else {
            self.border().end
        };
        let mut calm = 0;
        for block in blocks.iter().enumerate().cycle().take(MAX_NEWTON_STEPS) {
            let mut quadratic = Quadratic::new(self, blocks, &[&chain.state])?;
            if calm == blocks.len() {
                return Ok(quadratic);
            }
            (held - self.effects()..self.border().len())
                .for_each(|j| quadratic.border[(j, j)] = 1e100);
            let mut factor = Factor::new(self, &quadratic, block);
            factor.update(&quadratic.tangent(self, block, &chain.state), &chain.spreads);
            let (start, mut trial) = (factor.whiten(&chain.state), chain.state.clone());
            let is_near = start.iter().map(|x| x * x).sum::<f64>() < 0.01 * start.len() as f64;
            let is_exact = self.family.is_gaussian();
            let before = factor.ln_density(&start, &mut trial, None);
            let moved = (0..60).any(|halvings| {
                let position: Vec<f64> =
                    start.iter().map(|x| x * (1.0 - 0.5f64.powi(halvings))).collect();
                let after = factor.ln_density(&position, &mut trial, None);
                after > before || (is_exact && after.is_finite())
            });
            if moved {
                chain.state = trial;
            }
            calm = if is_near || is_exact || !moved { calm + 1 } else { 0 };
        }
        Quadratic::new(self, blocks, &[&chain.state])
    }

    /// Runs a window of warm-up, and pools its lessons. The last leaves the coordinates as they are.
    fn tune(
        &self,
        blocks: &[Block],
        tuning: &mut Tuning,
        chains: &mut [Chain],
        steps: usize,
        is_last: bool,
    ) -> Result<()> {
        let (skipped, is_exact) = (steps / 4, self.family.is_gaussian());
        let stride = ((steps - skipped) * chains.len() / SNAPSHOTS).clamp(1, steps.max(1));
        let fresh =
            |path: &Hamiltonian| Lesson { search: StepSearch::new(path.step), turns: Vec::new() };
        let mut records: Vec<Record> = chains
            .iter()
            .map(|_| Record {
                lessons: tuning.paths.iter().map(fresh).collect(),
                ..Record::default()
            })
            .collect();
        parallel::for_each(
            chains.iter_mut().zip(&mut records).enumerate(),
            |(index, (chain, Record { lessons, states, spreads }))| {
                chain.run((self, blocks, tuning), steps, lessons, |step, chain| {
                    if step >= skipped {
                        spreads.push(chain.spreads.clone());
                        if !is_exact
                            && index < SNAPSHOTS
                            && (steps - 1 - step).is_multiple_of(stride)
                        {
                            states.push(chain.state.clone());
                        }
                    }
                })
            },
        )?;
        let seen = || records.iter().flat_map(|record| &record.spreads);
        if seen().count() < 10 {
            return Ok(());
        }
        for (index, block) in blocks.iter().enumerate() {
            let own = |spreads: &Vec<f64>| block.spreads.iter().map(|&k| spreads[k]).collect();
            tuning.axes[index] = Axes::of(&seen().map(own).collect::<Vec<_>>());
            let lessons = || records.iter().map(|record| &record.lessons[index]);
            let ln_step =
                lessons().map(|lesson| lesson.search.average).sum::<f64>() / records.len() as f64;
            let turns: Vec<f64> = lessons().flat_map(|lesson| lesson.turns.clone()).collect();
            tuning.paths[index].step = ln_step.exp();
            if !turns.is_empty() {
                tuning.paths[index].turns = turns;
            }
        }
        if !is_exact && !is_last {
            let states = records.iter().flat_map(|record| &record.states).map(Vec::as_slice);
            tuning.quadratic = Quadratic::new(self, blocks, &states.collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
