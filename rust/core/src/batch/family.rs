//! A family of distributions as a table of rules, and a batch of its members.

use smallvec::SmallVec;

use super::call::{self, Call, Outcome};
use super::{Argument, Block, Rank};
use crate::array::{Array, Shape, View};
use crate::error::{Error, Number, Result, invalid};

/// What a rule needs besides its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    Nothing,
    Prior,
    Proper,
}

/// What a rule's results are.
#[derive(Clone, Copy)]
pub(super) enum Gives {
    Values(&'static [Rank]),
    Distribution(fn() -> &'static Family),
}

/// One operation. Its body reads the distribution's parameters, then the arguments.
#[derive(Clone, Copy)]
pub struct Rule {
    pub(super) name: &'static str,
    pub(super) receiver: Receiver,
    pub(super) arguments: &'static [Argument],
    pub(super) gives: Gives,
    pub(super) nanoseconds: usize,
    pub(super) body: fn(&mut Block<'_>) -> Result<()>,
}

impl Rule {
    /// A rule that gives one number for each element of a proper distribution.
    pub const fn new(
        name: &'static str,
        arguments: &'static [Argument],
        body: fn(&mut Block<'_>) -> Result<()>,
    ) -> Self {
        Self {
            name,
            receiver: Receiver::Proper,
            arguments,
            gives: Gives::Values(&[Rank::Scalar]),
            nanoseconds: 2,
            body,
        }
    }

    /// Gives arrays of these ranks instead.
    #[must_use]
    pub const fn giving(self, ranks: &'static [Rank]) -> Self {
        Self { gives: Gives::Values(ranks), ..self }
    }

    /// Gives the parameters of a distribution instead.
    #[must_use]
    pub const fn making(self, family: fn() -> &'static Family) -> Self {
        Self { gives: Gives::Distribution(family), ..self }
    }

    /// Applies to an improper prior too.
    #[must_use]
    pub const fn even_improper(self) -> Self {
        Self { receiver: Receiver::Prior, ..self }
    }

    /// Makes a distribution from the arguments alone.
    #[must_use]
    pub const fn constructing(self, family: fn() -> &'static Family) -> Self {
        Self { receiver: Receiver::Nothing, ..self.making(family) }
    }

    /// Takes about this long for each number, which sets how the work is shared among threads.
    #[must_use]
    pub const fn costing(self, nanoseconds: usize) -> Self {
        Self { nanoseconds, ..self }
    }

    /// What the rule takes.
    pub fn arguments(&self) -> &'static [Argument] {
        self.arguments
    }
}

/// A family of distributions.
pub struct Family {
    /// The name of its Python class.
    pub name: &'static str,
    /// Its parameters, with the domains of a proper member.
    pub parameters: &'static [Argument],
    /// Checks the parameters together, and gives one more that the rules read after them.
    pub derive: Option<Rule>,
    /// Its operations. An earlier rule hides a later one of the same name.
    pub rules: &'static [&'static [Rule]],
}

impl Family {
    /// The rule with this name.
    #[inline]
    pub fn rule(&self, name: &str) -> Result<&'static Rule> {
        let rule = self.rules.iter().copied().flatten().find(|rule| rule.name == name);
        rule.ok_or_else(|| invalid!("{} has no operation {name}", self.name))
    }

    /// The proper distributions with these parameters, which are copied.
    #[inline]
    pub fn members(&'static self, parameters: &[View<'_>]) -> Result<Batch> {
        let mut copies = SmallVec::new();
        for (argument, &view) in self.parameters.iter().zip(parameters) {
            argument.check(view)?;
            copies.push(view.to_array()?);
        }
        let mut batch = Batch::assemble(self, copies, None)?;
        batch.derive()?;
        Ok(batch)
    }

    /// The one member with these numbers for parameters, unless [`Self::members`] has more to say.
    #[inline]
    pub fn member(&'static self, numbers: &[f64]) -> Option<Batch> {
        let is_plain = |(argument, &number): (&Argument, &f64)| {
            argument.rank == Rank::Scalar && argument.domain.first_outside(&[number]).is_none()
        };
        let is_valid = self.derive.is_none()
            && numbers.len() == self.parameters.len()
            && self.parameters.iter().zip(numbers).all(is_plain);
        is_valid.then(|| {
            let mut batch = Batch {
                family: self,
                parameters: SmallVec::new(),
                shape: Shape::new(),
                dimension: 0,
                improper: None,
            };
            numbers.iter().for_each(|&number| batch.parameters.push(Array::scalar(number)));
            batch
        })
    }

    /// The distributions with these parameters, which may be improper priors.
    pub fn priors(&'static self, parameters: SmallVec<[Array; 2]>) -> Result<Batch> {
        let mut improper = None;
        for (argument, array) in self.parameters.iter().zip(&parameters) {
            let Argument { name, domain, .. } = *argument;
            let mut start = 0;
            while let Some(offset) = domain.first_outside(&array.values[start..]) {
                let (index, value) = (start + offset, array.values[start + offset]);
                if !domain.borders(value) {
                    let error = invalid!(
                        "the {name} of the resulting {} would be {}",
                        self.name,
                        Number(value)
                    );
                    return Err(error.at(index, &array.shape).remedy("rescale the data"));
                }
                improper.get_or_insert_with(|| {
                    invalid!("its {name} is {}", Number(value)).at(index, &array.shape).to_string()
                });
                start = index + 1;
            }
        }
        let mut batch = Batch::assemble(self, parameters, improper)?;
        match batch.derive() {
            Err(Error::Invalid { problem, .. }) => {
                batch.improper.get_or_insert(problem);
                // Updates do not read what is derived, but its place among their inputs must be kept.
                let place = batch.parameters.len();
                batch.parameters.push(Array::zeros(Shape::from_elem(
                    batch.dimension,
                    batch.rank(place) as usize,
                ))?);
            }
            outcome => outcome?,
        }
        Ok(batch)
    }
}

/// An array of distributions of one family.
pub struct Batch {
    family: &'static Family,
    /// The family's parameters and then the derived ones, each with its own shape.
    pub(super) parameters: SmallVec<[Array; 2]>,
    pub(super) shape: Shape,
    pub(super) dimension: usize,
    /// Why the first improper member is so.
    improper: Option<String>,
}

impl Batch {
    #[inline]
    fn assemble(
        family: &'static Family,
        parameters: SmallVec<[Array; 2]>,
        improper: Option<String>,
    ) -> Result<Self> {
        if parameters.len() != family.parameters.len() {
            return Err(invalid!("{} has {} parameters", family.name, family.parameters.len()));
        }
        let mut batch = Self { family, parameters, shape: Shape::new(), dimension: 0, improper };
        for (argument, array) in family.parameters.iter().zip(&batch.parameters) {
            let axes = argument.batch_axes(&array.shape, &mut batch.dimension)?;
            call::widen(&mut batch.shape, axes, argument.name)?;
        }
        Ok(batch)
    }

    #[inline]
    fn derive(&mut self) -> Result<()> {
        if let Some(rule) = &self.family.derive {
            let outcome = Call::new(rule, Some(self), &[])?.run()?;
            if let Outcome::Values(derived) = outcome {
                self.parameters.extend(derived);
            }
        }
        Ok(())
    }

    /// The family.
    pub fn family(&self) -> &'static Family {
        self.family
    }

    /// The shape of the array of distributions.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The length of a vector, or the side of a matrix, in one distribution. It is 0 if there is none.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The parameters, each in its own shape, which broadcasts to the batch's.
    pub fn parameters(&self) -> &[Array] {
        &self.parameters[..self.family.parameters.len()]
    }

    /// What the family derives from the parameters.
    pub fn derived(&self) -> &[Array] {
        &self.parameters[self.family.parameters.len()..]
    }

    /// The rank of each stored parameter.
    #[inline]
    pub(super) fn rank(&self, place: usize) -> Rank {
        match (
            self.family.parameters.get(place),
            self.family.derive.as_ref().map(|rule| rule.gives),
        ) {
            (Some(argument), _) => argument.rank,
            (None, Some(Gives::Values(ranks))) => ranks[place - self.family.parameters.len()],
            _ => Rank::Scalar,
        }
    }

    /// Whether every member integrates to one.
    pub fn is_proper(&self) -> bool {
        self.improper.is_none()
    }

    /// Fails unless every member integrates to one.
    #[inline]
    pub fn require_proper(&self) -> Result<()> {
        let Some(cause) = &self.improper else { return Ok(()) };
        let error = invalid!("this {} is improper: {cause}", self.family.name);
        Err(error.remedy("update it with enough data first, or start from a proper prior"))
    }
}
