//! A model's rows and priors, laid out for the sampler.

use std::ops::Range;

use faer::{MatMut, MatRef};
use ndarray::aview1;

use super::family::Family;
use super::priors::{self, Priors, Shown, Typical};
use super::scale_prior::ScalePrior;
use super::term::{Grouping, Term};
use crate::error::{Result, invalid};
use crate::linalg::{add_scaled, multiply, times};
use crate::regression::{Coordinates, Data, Design, Noise, Posterior, Statistics};
use crate::{memory, parallel};

/// Rows that are taken through the likelihood together, so that their columns are read once.
pub const PANEL: usize = 128;

/// A regression whose posterior can be sampled.
pub struct Model {
    pub(super) family: Family,
    pub(super) rows: usize,
    /// The whitened design: panel after panel, each column after column, padded with zeros.
    pub(super) design: Vec<f64>,
    /// What the kernel reads for each row, padded to whole panels.
    pub(super) columns: [Vec<f64>; 3],
    /// η at a state of zeros, padded likewise.
    pub(super) offsets: Vec<f64>,
    /// The distinct responses of a negative binomial family, and how often each occurs.
    pub(super) tally: [Vec<f64>; 2],
    pub(super) terms: Vec<Term>,
    pub(super) coordinates: Coordinates,
    /// The priors of the extra parameters in the state, which are held as logarithms.
    pub(super) extra_priors: Vec<ScalePrior>,
    /// The prior of sigma, if it is the last of the spreads.
    pub(super) sigma_prior: Option<ScalePrior>,
    /// The state and the spreads from which to seek the mode.
    pub(super) start: [Vec<f64>; 2],
    /// The priors that were used.
    pub shown: Shown,
}

impl Model {
    /// Completes the priors and whitens the design. The data's weights are the rows' sizes.
    pub fn new(
        family: Family,
        data: &Data<'_>,
        groups: &[Grouping<'_>],
        priors: &Priors,
    ) -> Result<Self> {
        let responses = data.response.to_vec();
        let rows = responses.len();
        let sizes = data.weights.map_or_else(|| vec![1.0; rows], |sizes| sizes.to_vec());
        let is_possible = |(&y, &size)| family.objection(y, size).is_none();
        if rows == 0
            || groups.len() != priors.groups.len()
            || !responses.iter().zip(&sizes).all(is_possible)
        {
            return Err(invalid!("the rows do not suit the family"));
        }
        let mut typical = Typical::of(family, &responses, &sizes);
        let mean_size = sizes.iter().sum::<f64>() / rows as f64;
        if priors.known_sd {
            typical.spread = typical.spread.max(mean_size.powf(-0.5));
        }
        let cuts = priors.cuts.unwrap_or([0.0, priors::WEAK]);

        // An ordinal model is held as an intercept, and cuts whose mean is zero.
        let is_ordinal = matches!(family, Family::Ordinal(..));
        let names =
            [&[String::from("the cuts")][..usize::from(is_ordinal)], data.design.names()].concat();
        let widened = is_ordinal.then(|| data.design.with_intercept(&names)).transpose()?;
        let (given, unnamed, level) = if is_ordinal {
            let (given, unnamed) = priors::with_intercept(&priors.coefficients, &priors.unnamed);
            (given, unnamed, [-cuts[0], cuts[1] / (family.extras() as f64).sqrt()])
        } else {
            let level = [typical.centre, priors::WEAK * typical.spread];
            (priors.coefficients.clone(), priors.unnamed.clone(), level)
        };
        let design = widened.unwrap_or_else(|| data.design.reborrow());
        let working =
            if family.has_sigma() { responses.clone() } else { vec![typical.centre; rows] };
        let working = Data::new(design.clone(), aview1(&working), data.response_name, None)?;
        let statistics = Statistics::reduce(&working, &design.all_rows())?;
        let prior = priors::complete((&given, &unnamed), &statistics, typical, level)?;
        let coordinates = Posterior::new(&statistics, &prior, Noise::Known, &names)?
            .into_coordinates(typical.spread.powi(2));
        let (whitened, mut offsets) = whiten(&design, &coordinates)?;

        let mut columns = [(); 3].map(|()| vec![0.0; offsets.len()]);
        for row in 0..offsets.len() {
            let (y, size) = (responses[row.min(rows - 1)], sizes[row.min(rows - 1)]);
            [columns[0][row], columns[1][row], columns[2][row]] = family.row(y, size);
            offsets[row] += family.offset(size);
            if family.has_sigma() {
                // Residuals keep their digits where responses near 1e8 would not.
                columns[0][row] -= std::mem::take(&mut offsets[row]);
            }
        }

        let mut terms: Vec<Term> = Vec::new();
        for (grouping, given) in groups.iter().zip(&priors.groups) {
            terms.push(Term::new(grouping, given, |unit| typical.sd_prior(unit), terms.last())?);
        }
        if terms.iter().any(|term| term.codes.len() != rows) {
            return Err(invalid!("each group term must have {rows} rows"));
        }
        let sigma = typical.sd_prior(mean_size.sqrt());
        let defaults = match family {
            Family::Normal(_) => vec![sigma],
            Family::StudentT => vec![sigma, priors::DEGREES_OF_FREEDOM],
            Family::NegativeBinomial => vec![priors::DISPERSION],
            _ => Vec::new(),
        };
        let own = |(k, default)| priors.extras.get(k).copied().flatten().unwrap_or(default);
        let mut extra_priors: Vec<ScalePrior> =
            defaults.into_iter().enumerate().skip(usize::from(priors.known_sd)).map(own).collect();
        let group_priors = terms.iter().flat_map(|term| &term.priors);
        let shown = Shown {
            coefficients: (usize::from(is_ordinal)..names.len())
                .map(|j| [prior.mean[j], prior.sd(j)])
                .collect(),
            scales: extra_priors.iter().chain(group_priors).copied().collect(),
            cuts,
        };
        let sigma_prior = if family.is_gaussian() { extra_priors.pop() } else { None };
        let tally =
            if family == Family::NegativeBinomial { tally(responses) } else { Default::default() };
        let mut model = Self {
            family,
            rows,
            design: whitened,
            columns,
            offsets,
            tally,
            terms,
            coordinates,
            extra_priors,
            sigma_prior,
            start: Default::default(),
            shown,
        };
        model.start = model.guess(typical, data.response_name)?;
        Ok(model)
    }

    /// A state and spreads of about the right size.
    fn guess(&self, typical: Typical, name: &str) -> Result<[Vec<f64>; 2]> {
        let (responses, roots) = (&self.columns[0][..self.rows], &self.columns[1]);
        let squares: f64 = responses.iter().zip(roots).map(|(y, root)| (y * root).powi(2)).sum();
        let sigma = (squares / self.rows as f64).sqrt();
        if self.family.has_sigma()
            && self.estimates_sigma()
            && sigma <= 1e-15 * typical.centre.abs() * roots[0]
        {
            return Err(invalid!("{name} does not vary, so its residual sd cannot be estimated"));
        }
        let mut extras = match self.family {
            Family::Normal(_) => vec![sigma.ln()],
            Family::StudentT => vec![sigma.ln(), 2.0],
            Family::NegativeBinomial => vec![0.0],
            Family::Ordinal(link, categories) => {
                let mut counts = vec![0.5; categories];
                responses.iter().for_each(|&y| counts[y as usize] += 1.0);
                (1..categories).for_each(|k| counts[k] += counts[k - 1]);
                let cut = |k: usize| link.quantile(counts[k] / counts[categories - 1]);
                (2..categories).map(|k| (cut(k - 1) - cut(k - 2)).ln()).collect()
            }
            _ => Vec::new(),
        };
        if !matches!(self.family, Family::Ordinal(..)) {
            extras.drain(..extras.len() - self.extra_priors.len());
        }
        let mut spreads = Vec::new();
        for term in &self.terms {
            spreads.extend(term.sizes.iter().map(|size| (0.5 * typical.spread / size).ln()));
            spreads.resize(term.spreads.end, 0.0);
        }
        spreads.extend(self.sigma_prior.map(|_| sigma.ln()));
        Ok([[vec![0.0; self.coefficients().end], extras].concat(), spreads])
    }

    fn estimates_sigma(&self) -> bool {
        self.sigma_prior.is_some() || self.extra_priors.len() == self.family.extras()
    }

    /// The number of whitened coefficients.
    pub(super) fn width(&self) -> usize {
        self.coordinates.origin.len()
    }

    /// The number of group effects, which come first in the state.
    pub(super) fn effects(&self) -> usize {
        self.terms.last().map_or(0, |term| term.effects.end)
    }

    /// Where the coefficients are in the state. The extra parameters follow them.
    pub(super) fn coefficients(&self) -> Range<usize> {
        self.effects()..self.effects() + self.width()
    }

    /// Where the coefficients and the extra parameters are, which border the sparse effects.
    pub(super) fn border(&self) -> Range<usize> {
        self.effects()..self.start[0].len()
    }

    /// One panel of the whitened design.
    pub(super) fn panel(&self, first: usize) -> MatRef<'_, f64> {
        let values = &self.design[first * self.width()..][..PANEL * self.width()];
        MatRef::from_column_major_slice(values, PANEL, self.width())
    }

    /// The family's extra parameters in a state. A sigma that is not in it is 1.
    pub(super) fn extras(&self, state: &[f64]) -> Vec<f64> {
        let free = &state[self.coefficients().end..];
        let is_ordinal = matches!(self.family, Family::Ordinal(..));
        let mut extras = vec![f64::from(!is_ordinal); self.family.extras() - free.len()];
        extras.extend(free.iter().map(|value| value.exp()));
        if is_ordinal {
            (1..extras.len()).for_each(|k| extras[k] += extras[k - 1]);
            let mean = extras.iter().sum::<f64>() / extras.len() as f64;
            extras.iter_mut().for_each(|cut| *cut -= mean);
        }
        extras
    }

    /// The number of values in a draw.
    pub(super) fn draw_width(&self) -> usize {
        self.start[0].len() + self.start[1].len()
    }

    /// Writes a draw: the coefficients, the extra parameters, each term's sds and correlations, and
    /// then each term's effects.
    pub(super) fn report(&self, state: &[f64], spreads: &[f64], mut out: &mut [f64]) {
        let mut take = |count: usize| out.split_off_mut(..count).unwrap_or_default();
        let (mut coefficients, mut extras) = (self.coordinates.origin.clone(), self.extras(state));
        for (j, &coordinate) in state[self.coefficients()].iter().enumerate() {
            add_scaled(&mut coefficients, coordinate, self.coordinates.basis.col_as_slice(j));
        }
        if let Family::Ordinal(..) = self.family {
            let intercept = coefficients.remove(0);
            extras.iter_mut().for_each(|cut| *cut -= intercept);
        } else if self.sigma_prior.is_some() {
            extras[0] = spreads[spreads.len() - 1].exp();
        } else if !self.estimates_sigma() {
            extras.remove(0);
        }
        take(coefficients.len()).copy_from_slice(&coefficients);
        take(extras.len()).copy_from_slice(&extras);
        for term in &self.terms {
            term.covariance(spreads).report(&term.centres, take(term.spreads.len()));
        }
        for term in &self.terms {
            term.report(&state[term.effects.clone()], take(term.effects.len()));
        }
    }
}

/// The design in the new coordinates, as panels, and η at their origin.
fn whiten(design: &Design<'_>, coordinates: &Coordinates) -> Result<(Vec<f64>, Vec<f64>)> {
    let (width, padded) = (design.width(), design.rows().next_multiple_of(PANEL));
    memory::require(padded as f64 * (width as f64 + 12.0), "a model with so many rows")?;
    let (mut panels, mut offsets) = (vec![0.0; padded * width], vec![0.0; padded]);
    let mut source = vec![0.0; PANEL * width];
    for first in (0..padded).step_by(PANEL) {
        source.fill(0.0);
        design.write(&design.all_rows().part(first, PANEL), &mut source, PANEL);
        let source = MatRef::from_column_major_slice(&source, PANEL, width);
        let panel = &mut panels[first * width..][..PANEL * width];
        multiply(
            MatMut::from_column_major_slice_mut(panel, PANEL, width),
            source,
            coordinates.basis.as_ref(),
        );
        offsets[first..][..PANEL].copy_from_slice(&times(source, &coordinates.origin));
        parallel::checkpoint()?;
    }
    Ok((panels, offsets))
}

fn tally(mut values: Vec<f64>) -> [Vec<f64>; 2] {
    values.sort_unstable_by(f64::total_cmp);
    let runs = values.chunk_by(|a, b| a == b);
    let (distinct, counts) = runs.map(|run| (run[0], run.len() as f64)).unzip();
    [distinct, counts]
}
