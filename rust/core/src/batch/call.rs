//! Runs a rule over broadcast inputs.

use smallvec::SmallVec;

use super::block::Input;
use super::family::{Gives, Receiver};
use super::{Batch, Block, Rank, Rule};
use crate::array::{self, Array, Shape, View};
use crate::error::{Result, Tuple, invalid};
use crate::parallel;
use crate::random::Key;
use crate::simd::BLOCK;

/// Work that takes less than this is not worth waking a thread for.
const TASK_NANOSECONDS: usize = 60_000;
/// NumPy's limit.
const MAX_AXES: usize = 32;

/// What a rule gave.
pub enum Outcome {
    /// Arrays of numbers.
    Values(SmallVec<[Array; 2]>),
    /// A batch of distributions.
    Distribution(Batch),
}

/// Broadcasts one more input's axes into a shape.
#[inline]
pub(super) fn widen(shape: &mut Shape, axes: &[usize], name: &str) -> Result<()> {
    if axes.is_empty() {
        return Ok(());
    }
    let before = shape.clone();
    if array::broadcast(shape, axes) {
        return Ok(());
    }
    let error = invalid!(
        "{name} has the batch shape {}, which does not broadcast with {}",
        Tuple(axes),
        Tuple(&before)
    );
    Err(error.remedy("give them equal lengths, or add an axis to pair each with each"))
}

/// A rule with inputs whose shapes agree, ready to run.
pub struct Call<'a> {
    rule: &'a Rule,
    inputs: SmallVec<[Input<'a>; 4]>,
    arguments: &'a [View<'a>],
    shape: Shape,
    dimension: usize,
    key: Key,
}

impl<'a> Call<'a> {
    /// Lines up a rule's inputs. `batch` is `None` for a rule that constructs a distribution.
    #[inline]
    pub fn new(
        rule: &'a Rule,
        batch: Option<&'a Batch>,
        arguments: &'a [View<'a>],
    ) -> Result<Self> {
        if arguments.len() != rule.arguments.len()
            || batch.is_none() != (rule.receiver == Receiver::Nothing)
        {
            return Err(invalid!("{} was given the wrong inputs", rule.name));
        }
        let mut call = Self {
            rule,
            inputs: SmallVec::new(),
            arguments,
            shape: Shape::new(),
            dimension: 0,
            key: Key([0; 2]),
        };
        if let Some(batch) = batch {
            if rule.receiver == Receiver::Proper {
                batch.require_proper()?;
            }
            (call.shape, call.dimension) = (Shape::from_slice(&batch.shape), batch.dimension);
            for (place, array) in batch.parameters.iter().enumerate() {
                call.inputs.push(Input::new(array.view(), batch.rank(place)));
            }
        }
        for (argument, &view) in rule.arguments.iter().zip(arguments) {
            widen(
                &mut call.shape,
                argument.batch_axes(view.shape, &mut call.dimension)?,
                argument.name,
            )?;
            call.inputs.push(Input::new(view, argument.rank));
        }
        Ok(call)
    }

    /// Makes the call draw an array of shape `size` from each distribution.
    #[inline]
    pub fn draw(&mut self, size: &[usize], key: Key) {
        if !size.is_empty() {
            self.shape.insert_from_slice(0, size);
        }
        self.key = key;
    }

    /// The rough time for one element. A matrix costs as much as its factorisation.
    #[inline]
    fn element_nanoseconds(&self) -> usize {
        let width = self.inputs.iter().map(|input| input.width).max().unwrap_or(1);
        self.rule.nanoseconds * width * (1 + width / self.dimension.max(1) / 64)
    }

    /// Whether the call is too short to be worth releasing the interpreter for.
    #[inline]
    pub fn is_brief(&self) -> bool {
        let count = self.shape.iter().fold(1usize, |count, &length| count.saturating_mul(length));
        count.saturating_mul(self.element_nanoseconds()) < 5000
    }

    /// Whether the result is a single number, which [`Self::number`] gives with less overhead.
    #[inline]
    pub fn gives_one_number(&self) -> bool {
        self.shape.is_empty() && matches!(self.rule.gives, Gives::Values([Rank::Scalar]))
    }

    /// As [`Self::run`], for a call that [`Self::gives_one_number`].
    #[inline]
    pub fn number(&self) -> Result<f64> {
        let (mut number, mut outputs) = ([0.0], SmallVec::new());
        self.check()?;
        outputs.push(&mut number[..]);
        self.run_block(0, 1, outputs).map(|()| number[0])
    }

    #[inline]
    fn check(&self) -> Result<()> {
        self.rule
            .arguments
            .iter()
            .zip(self.arguments)
            .try_for_each(|(argument, &view)| argument.check(view))
    }

    #[inline]
    fn run_block<'b>(
        &'b self,
        start: usize,
        len: usize,
        outputs: SmallVec<[&'b mut [f64]; 4]>,
    ) -> Result<()> {
        let Self { inputs, shape, dimension, key, .. } = self;
        (self.rule.body)(&mut Block {
            inputs,
            outputs,
            shape,
            start,
            len,
            dimension: *dimension,
            key: *key,
        })
    }

    /// Checks the arguments and computes the results.
    pub fn run(&self) -> Result<Outcome> {
        if self.shape.len() + Rank::Matrix as usize > MAX_AXES {
            return Err(invalid!("the result would have more than {MAX_AXES} axes"));
        }
        self.check()?;
        let mut outputs = SmallVec::<[Array; 2]>::new();
        let mut allocate = |rank: Rank| {
            let mut shape = Shape::from_slice(&self.shape);
            (0..rank as usize).for_each(|_| shape.push(self.dimension));
            Array::zeros(shape).map(|array| outputs.push(array))
        };
        match self.rule.gives {
            Gives::Values(ranks) => ranks.iter().try_for_each(|&rank| allocate(rank))?,
            Gives::Distribution(family) => {
                family().parameters.iter().try_for_each(|argument| allocate(argument.rank))?
            }
        }
        self.fill(&mut outputs)?;
        match self.rule.gives {
            Gives::Values(_) => Ok(Outcome::Values(outputs)),
            Gives::Distribution(family) => family().priors(outputs).map(Outcome::Distribution),
        }
    }

    #[inline]
    fn fill(&self, outputs: &mut [Array]) -> Result<()> {
        let count: usize = self.shape.iter().product();
        if count <= 1 {
            let whole = outputs.iter_mut().map(|array| &mut array.values[..]).collect();
            return if count == 0 { Ok(()) } else { self.run_block(0, 1, whole) };
        }
        let per_task = (TASK_NANOSECONDS / self.element_nanoseconds()).max(1);
        let block = per_task.next_multiple_of(16).min(BLOCK);
        let task = per_task.next_multiple_of(block);
        let widths: SmallVec<[usize; 4]> =
            outputs.iter().map(|array| array.values.len() / count).collect();
        let mut pieces: SmallVec<[_; 4]> = outputs
            .iter_mut()
            .zip(&widths)
            .map(|(array, width)| array.values.chunks_mut(task * width))
            .collect();
        let tasks = (0..count)
            .step_by(task)
            .map(|first| (first, pieces.iter_mut().flat_map(Iterator::next).collect()));
        parallel::for_each(tasks, |(first, mut rest): (usize, SmallVec<[&mut [f64]; 4]>)| {
            (first..count.min(first + task)).step_by(block).try_for_each(|start| {
                let len = block.min(count - start);
                self.run_block(
                    start,
                    len,
                    rest.iter_mut()
                        .zip(&widths)
                        .flat_map(|(rest, width)| rest.split_off_mut(..len * width))
                        .collect(),
                )
            })
        })
    }
}
