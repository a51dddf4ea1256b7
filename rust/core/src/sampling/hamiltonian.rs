//! Hamiltonian Monte Carlo for a target that is nearly a standard normal.
//!
//! The normal part of the flow is a rotation, which is made exactly, and only what is left gives
//! kicks (Shahbaba, Lan, Johnson and Neal 2014). A close approximation then needs one gradient for
//! an independent draw. A poor one needs more, and the target is exact in either case.

use std::f64::consts::PI;

use crate::error::Result;
use crate::parallel;
use crate::random::Source;

/// A step this long covers the longest path that a normal target calls for.
const LONGEST_STEP: f64 = 2.4;
const MAX_STEPS: usize = 256;
const TARGET_ACCEPTANCE: f64 = 0.8;

/// A position, with the log density and its gradient there.
#[derive(Clone)]
pub struct Point {
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
    pub value: f64,
}

impl Point {
    fn energy(&self, momentum: &[f64]) -> f64 {
        0.5 * momentum.iter().map(|p| p * p).sum::<f64>() - self.value
    }

    fn kick(&self, momentum: &mut [f64], time: f64) {
        for ((p, gradient), x) in momentum.iter_mut().zip(&self.gradient).zip(&self.position) {
            *p += time * (gradient + x);
        }
    }

    /// Takes one step, and says whether the path has stayed near its first energy.
    fn step(
        &mut self,
        momentum: &mut [f64],
        [time, energy]: [f64; 2],
        density: &mut impl FnMut(&[f64], &mut [f64]) -> f64,
    ) -> Result<bool> {
        let (sine, cosine) = time.sin_cos();
        self.kick(momentum, 0.5 * time);
        for (x, p) in self.position.iter_mut().zip(&mut *momentum) {
            (*x, *p) = (cosine * *x + sine * *p, cosine * *p - sine * *x);
        }
        self.value = density(&self.position, &mut self.gradient);
        self.kick(momentum, 0.5 * time);
        parallel::checkpoint().map(|()| (self.energy(momentum) - energy).abs() < 1e3)
    }

    /// Coordinates past the momentum's end stay where they are.
    fn launch(&self, held: usize, source: &mut Source) -> (Self, Vec<f64>, f64) {
        let mut momentum = vec![0.0; self.position.len() - held];
        source.normals(&mut momentum);
        let energy = self.energy(&momentum);
        (self.clone(), momentum, energy)
    }
}

/// The settings of a transition.
#[derive(Clone)]
pub struct Hamiltonian {
    /// The longest step to take.
    pub step: f64,
    /// The times that some paths took to turn back, from which each path's length is drawn.
    pub turns: Vec<f64>,
    /// The number of last coordinates that are left to another transition.
    pub held: usize,
}

impl Hamiltonian {
    /// Cautious settings for a normal target.
    pub fn holding(held: usize) -> Self {
        Self { step: 0.6, turns: vec![PI], held }
    }

    /// Makes one transition, and gives the chance that it had of moving.
    ///
    /// `density` gives the log density at a position, and writes its gradient.
    pub fn advance(
        &self,
        point: &mut Point,
        source: &mut Source,
        mut density: impl FnMut(&[f64], &mut [f64]) -> f64,
    ) -> Result<f64> {
        let time = self.turns[source.index(self.turns.len())] * (0.35 + 0.35 * source.uniform());
        // An occasional fine path frees a chain from a corner where the usual step is unstable.
        let is_fine = self.step < 0.5 * LONGEST_STEP && source.uniform() < 0.1;
        let step = if is_fine { self.step / 3.0 } else { self.step };
        let steps = ((time / step).ceil() as usize).clamp(1, MAX_STEPS);
        let (mut end, mut momentum, energy) = point.launch(self.held, source);
        for _ in 0..steps {
            if !end.step(&mut momentum, [step.min(time / steps as f64), energy], &mut density)? {
                return Ok(0.0);
            }
        }
        let chance = (energy - end.energy(&momentum)).exp().min(1.0);
        if source.uniform() <= chance {
            *point = end;
        }
        Ok(chance)
    }

    /// The time that a fresh path from a point takes to turn back, unless it diverges.
    pub fn turn(
        &self,
        point: &Point,
        source: &mut Source,
        mut density: impl FnMut(&[f64], &mut [f64]) -> f64,
    ) -> Result<Option<f64>> {
        let (mut end, mut momentum, energy) = point.launch(self.held, source);
        let (step, mut last) = (self.step.min(0.9), 0.0);
        for steps in 0..MAX_STEPS {
            if !end.step(&mut momentum, [step, energy], &mut density)? {
                return Ok(None);
            }
            let moves = end.position.iter().zip(&point.position).zip(&momentum);
            let progress: f64 = moves.map(|((to, from), p)| (to - from) * p).sum();
            if progress < 0.0 {
                return Ok(Some(PI.max(step * (steps as f64 + last / (last - progress)))));
            }
            last = progress;
        }
        Ok(Some(PI.max(step * MAX_STEPS as f64)))
    }
}

/// Finds the step by dual averaging (Hoffman and Gelman 2014).
pub struct StepSearch {
    anchor: f64,
    count: f64,
    shortfall: f64,
    /// The logarithm of the best step so far.
    pub average: f64,
}

impl StepSearch {
    /// A search that begins from a step.
    pub fn new(step: f64) -> Self {
        Self { anchor: step.ln(), count: 0.0, shortfall: 0.0, average: step.ln() }
    }

    /// Takes a transition's chance of moving, and gives the next step to try.
    pub fn next(&mut self, chance: f64) -> f64 {
        self.count += 1.0;
        self.shortfall += (TARGET_ACCEPTANCE - chance - self.shortfall) / (self.count + 10.0);
        let ln_step = self.anchor - 8.0 * self.count.sqrt() * self.shortfall;
        let ln_step = ln_step.clamp(-15.0, LONGEST_STEP.ln());
        self.average += (ln_step - self.average) * self.count.powf(-0.75);
        ln_step.exp()
    }
}
