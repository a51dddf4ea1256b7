//! What a fit's draws say of some rows: their likelihood, and their predictive distribution.

use faer::{Mat, MatMut, MatRef};
use ndarray::ArrayView2;

use super::covariance::reported_root;
use super::family::{Family, Link};
use super::kernels::ln_rising;
use super::pareto;
use crate::diagnostics::{moments, quantile};
use crate::error::{Result, invalid};
use crate::linalg::{Cholesky, multiply};
use crate::random::{
    Key, Source, Stream, fill_binomial, fill_gamma, fill_normal, fill_poisson, fill_uniform,
};
use crate::regression::Design;
use crate::simd::{Lanes, Simd, dispatch, simd};
use crate::{memory, parallel};

/// A group term's rows and draws. Each array has a row for each draw.
pub struct GroupDraws<'a> {
    /// Each row's level. One past the fitted levels is new, and is given a new effect.
    pub codes: &'a [i32],
    /// The columns whose coefficients vary.
    pub design: Design<'a>,
    /// The sds, and then the correlations.
    pub spreads: ArrayView2<'a, f64>,
    /// For each column, the effects of the fitted levels.
    pub effects: Vec<ArrayView2<'a, f64>>,
}

/// A fit's draws. Each array has a row for each draw.
pub struct Draws<'a> {
    /// The population's coefficients.
    pub coefficients: ArrayView2<'a, f64>,
    /// The family's extra parameters, less sigma if it is known.
    pub extras: ArrayView2<'a, f64>,
    /// The group terms.
    pub groups: Vec<GroupDraws<'a>>,
}

/// Some rows beside some draws.
pub struct Simulator<'a> {
    family: Family,
    design: &'a Design<'a>,
    sizes: Option<&'a [f64]>,
    draws: &'a Draws<'a>,
    picks: Vec<usize>,
    coefficients: Mat<f64>,
    extras: Vec<Vec<f64>>,
    /// What the kernel reads: once, or for each category of an ordinal family.
    parameters: Vec<[Vec<f64>; 3]>,
    /// Each group term's columns, and its covariance's factor in each draw if a level is new.
    groups: Vec<(Vec<f64>, Vec<Cholesky>)>,
    key: Key,
}

impl<'a> Simulator<'a> {
    /// Uses each draw once, or a `count` of them chosen at random.
    pub fn new(
        family: Family,
        (design, sizes): (&'a Design<'a>, Option<&'a [f64]>),
        draws: &'a Draws<'a>,
        count: Option<usize>,
        key: Key,
    ) -> Result<Self> {
        let (total, rows) = (draws.coefficients.nrows(), design.rows());
        let known = usize::from(family.has_sigma() && draws.extras.ncols() < family.extras());
        let group_fits = |group: &GroupDraws<'_>| {
            let (width, levels) =
                (group.design.width(), group.effects.first().map_or(0, |e| e.ncols()));
            [group.codes.len(), group.design.rows(), group.effects.len()] == [rows, rows, width]
                && group.spreads.dim() == (total, width * (width + 1) / 2)
                && group.effects.iter().all(|effects| effects.dim() == (total, levels))
        };
        if total == 0
            || draws.coefficients.ncols() != design.width()
            || draws.extras.dim() != (total, family.extras() - known)
            || sizes.is_some_and(|sizes| sizes.len() != rows)
            || !draws.groups.iter().all(group_fits)
        {
            return Err(invalid!("the draws do not match the model"));
        }
        if let Some(error) = design.find_gap(&design.all_rows()) {
            return Err(error);
        }
        let room = (design.width() + 4 * family.extras() + 64) as f64;
        memory::require(count.unwrap_or(total) as f64 * room, "so many predictive draws")?;
        let mut source = Source::new(key.child(0));
        let picks: Vec<usize> = match count {
            Some(count) => (0..count).map(|_| source.index(total)).collect(),
            None => (0..total).collect(),
        };
        let extra =
            |k: usize, pick: usize| k.checked_sub(known).map_or(1.0, |k| draws.extras[[pick, k]]);
        let categories = if let Family::Ordinal(_, count) = family { count } else { 1 };
        let parameters = (0..categories).map(|y| {
            let own: Vec<_> =
                picks.iter().map(|&pick| family.parameters(|k| extra(k, pick), y as f64)).collect();
            [0, 1, 2].map(|k| own.iter().map(|own| own[k]).collect())
        });
        let groups = draws.groups.iter().map(|group| {
            let has_new = group.codes.iter().any(|&code| code as usize >= group.effects[0].ncols());
            let root =
                |&pick: &usize| reported_root(group.effects.len(), |k| group.spreads[[pick, k]]);
            Ok((group.design.dense()?, picks.iter().filter(|_| has_new).map(root).collect()))
        });
        Ok(Self {
            coefficients: Mat::from_fn(picks.len(), design.width(), |s, j| {
                draws.coefficients[[picks[s], j]]
            }),
            extras: (0..family.extras())
                .map(|k| picks.iter().map(|&pick| extra(k, pick)).collect())
                .collect(),
            parameters: parameters.collect(),
            groups: groups.collect::<Result<_>>()?,
            family,
            design,
            sizes,
            draws,
            picks,
            key,
        })
    }

    fn size(&self, row: usize) -> f64 {
        self.sizes.map_or(1.0, |sizes| sizes[row])
    }

    /// Calls `work(row, η in each draw, out)` for each row, where `out` has `width` places.
    fn each_row(
        &self,
        width: usize,
        work: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let (count, columns) = (self.picks.len(), self.design.width());
        let mut out =
            memory::zeros(&[self.design.rows(), width], "a result for every row and draw")?;
        if out.is_empty() {
            return Ok(out);
        }
        let height = (65_536 / count).clamp(1, 1024);
        parallel::for_each(out.chunks_mut(height * width).enumerate(), |(task, out)| {
            let rows = self.design.all_rows().part(task * height, height);
            let (mut panel, mut etas) =
                (vec![0.0; rows.len() * columns], vec![0.0; rows.len() * count]);
            self.design.write(&rows, &mut panel, rows.len());
            multiply(
                MatMut::from_column_major_slice_mut(&mut etas, count, rows.len()),
                self.coefficients.as_ref(),
                MatRef::from_row_major_slice(&panel, columns, rows.len()),
            );
            for (row, (etas, out)) in
                (task * height..).zip(etas.chunks_mut(count).zip(out.chunks_mut(width)))
            {
                self.add_effects(row, etas);
                work(row, etas, out);
            }
            Ok(())
        })?;
        Ok(out)
    }

    fn add_effects(&self, row: usize, etas: &mut [f64]) {
        let offset = self.family.offset(self.size(row));
        if offset != 0.0 {
            etas.iter_mut().for_each(|eta| *eta += offset);
        }
        for (term, (group, (columns, roots))) in
            self.draws.groups.iter().zip(&self.groups).enumerate()
        {
            let level = group.codes[row] as usize;
            let values: Vec<f64> =
                columns[row..].iter().step_by(self.design.rows()).copied().collect();
            if level < group.effects[0].ncols() {
                for (effects, value) in group.effects.iter().zip(values) {
                    let own = effects.column(level);
                    etas.iter_mut()
                        .zip(&self.picks)
                        .for_each(|(eta, &pick)| *eta += value * own[pick]);
                }
                continue;
            }
            // The stream belongs to the level, so that all of its rows share the new effect.
            let (key, mut normals) =
                (self.key.child(2 + term as u64), vec![0.0; etas.len() * values.len()]);
            dispatch!(simd => fill_normal(&mut Stream::new(simd, key, level as u64), &mut normals));
            let mut loadings = values.clone();
            for ((eta, root), normals) in
                etas.iter_mut().zip(roots).zip(normals.chunks(values.len()))
            {
                loadings.copy_from_slice(&values);
                root.multiply(&mut loadings);
                *eta += loadings.iter().zip(normals).map(|(a, b)| a * b).sum::<f64>();
            }
        }
    }

    /// Replaces each η by the log likelihood of a response.
    #[simd]
    fn score<S: Simd>(&self, simd: S, y: f64, size: f64, etas: &mut [f64]) {
        let parameters = &self.parameters[(y as usize).min(self.parameters.len() - 1)];
        let (constant, [first, second, third]) =
            (self.family.ln_constant(y, size), self.family.row(y, size));
        let row =
            [Lanes::splat(simd, first), Lanes::splat(simd, second), Lanes::splat(simd, third)];
        for start in (0..etas.len()).step_by(Lanes::<S>::LEN) {
            let mut own = row;
            for (lanes, values) in own.iter_mut().zip(parameters) {
                *lanes = Lanes::load(simd, &values[start..]);
            }
            let mut value = self
                .family
                .contribution(Lanes::load(simd, &etas[start..]), row, own)
                .likelihood
                .ln();
            if self.family == Family::NegativeBinomial {
                value += ln_rising(own[0], row[0]);
            }
            (value + constant).store(&mut etas[start..]);
        }
    }

    fn each_score(
        &self,
        responses: &[f64],
        width: usize,
        work: impl Fn(&mut [f64], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        if responses.len() != self.design.rows() {
            return Err(invalid!("each row needs a response"));
        }
        self.each_row(width, |row, etas, out| {
            dispatch!(simd => self.score(simd, responses[row], self.size(row), etas));
            work(etas, out);
        })
    }

    /// The log likelihoods, shaped (row, draw).
    pub fn ln_likelihoods(&self, responses: &[f64]) -> Result<Vec<f64>> {
        self.each_score(responses, self.picks.len(), |scores, out| out.copy_from_slice(scores))
    }

    /// For each row, its log predictive density given the others, and its Pareto shape.
    pub fn leave_one_out(&self, responses: &[f64]) -> Result<Vec<f64>> {
        self.each_score(responses, 2, |scores, out| {
            out.copy_from_slice(&dispatch!(simd => pareto::leave_out(simd, scores)));
        })
    }

    /// Writes the mean response in each draw, or a category's chance, and gives the mean variance.
    #[simd]
    fn expect<S: Simd>(
        &self,
        simd: S,
        [row, category]: [usize; 2],
        etas: &[f64],
        out: &mut [f64],
    ) -> f64 {
        if let Family::Ordinal(..) = self.family {
            out.copy_from_slice(etas);
            self.score(simd, category as f64, 1.0, out);
            crate::linalg::exp_each(simd, out);
            return 0.0;
        }
        let mut variances = vec![0.0; etas.len()];
        for start in (0..etas.len()).step_by(Lanes::<S>::LEN) {
            let mut extras = [Lanes::splat(simd, 1.0); 2];
            for (lanes, values) in extras.iter_mut().zip(&self.extras) {
                *lanes = Lanes::load(simd, &values[start..]);
            }
            let [mean, variance] =
                self.family.moments(Lanes::load(simd, &etas[start..]), self.size(row), extras);
            mean.store(&mut out[start..]);
            variance.store(&mut variances[start..]);
        }
        variances.iter().sum::<f64>() / variances.len() as f64
    }

    /// Writes a response for each draw.
    fn respond<S: Simd>(&self, simd: S, row: usize, etas: &[f64], out: &mut [f64]) {
        let (stream, size) =
            (&mut Stream::new(simd, self.key.child(1), row as u64), self.size(row));
        let mut other = vec![0.0; etas.len()];
        match self.family {
            Family::Normal(_) | Family::StudentT => {
                fill_normal(stream, out);
                if let Some(df) = self.extras.get(1) {
                    let shapes: Vec<f64> = df.iter().map(|df| 0.5 * df).collect();
                    fill_gamma(stream, &shapes, &mut other);
                    (0..out.len()).for_each(|s| out[s] *= (shapes[s] / other[s]).sqrt());
                }
                let [lower, upper] = if let Family::Normal(limits) = self.family {
                    limits
                } else {
                    [f64::MIN, f64::MAX]
                };
                let unit = size.powf(-0.5);
                for ((out, eta), sigma) in out.iter_mut().zip(etas).zip(&self.extras[0]) {
                    *out = (eta + *out * sigma * unit).max(lower).min(upper);
                }
            }
            Family::Binary(_) => {
                self.expect(simd, [row, 0], etas, &mut other);
                fill_uniform(stream, out);
                out.iter_mut()
                    .zip(other)
                    .for_each(|(out, chance)| *out = f64::from(*out <= chance));
            }
            Family::Binomial(_) => {
                self.expect(simd, [row, 0], etas, &mut other);
                other.iter_mut().for_each(|mean| *mean /= size.max(1.0));
                fill_binomial(stream, &vec![size; etas.len()], &other, out);
            }
            Family::Poisson | Family::NegativeBinomial => {
                self.expect(simd, [row, 0], etas, out);
                if let Some(dispersions) = self.extras.first() {
                    fill_gamma(stream, dispersions, &mut other);
                    (0..out.len()).for_each(|s| out[s] *= other[s] / dispersions[s]);
                }
                fill_poisson(stream, out);
            }
            Family::Ordinal(link, _) => {
                if link == Link::Probit {
                    fill_normal(stream, &mut other);
                } else {
                    fill_uniform(stream, &mut other);
                    other.iter_mut().for_each(|noise| *noise = link.quantile(*noise));
                }
                for (s, out) in out.iter_mut().enumerate() {
                    *out = self.extras.iter().filter(|cuts| cuts[s] < etas[s] + other[s]).count()
                        as f64;
                }
            }
        }
    }

    /// Draws shaped (row, draw): responses, or without `noise` their means. An ordinal family's
    /// means are its categories' chances, shaped (row, category, draw).
    pub fn simulate(&self, noise: bool) -> Result<Vec<f64>> {
        let count = self.picks.len();
        self.each_row(
            if noise { count } else { count * self.parameters.len() },
            |row, etas, out| {
                for (category, out) in out.chunks_mut(count).enumerate() {
                    self.fill([row, category], noise, etas, out);
                }
            },
        )
    }

    fn fill(&self, place: [usize; 2], noise: bool, etas: &[f64], out: &mut [f64]) {
        if noise {
            dispatch!(simd => self.respond(simd, place[0], etas, out));
        } else {
            dispatch!(simd => self.expect(simd, place, etas, out));
        }
    }

    /// The mean and sd for each row, or each row and category. No noise is simulated for them.
    pub fn moments(&self, noise: bool) -> Result<Vec<f64>> {
        self.each_row(2 * self.parameters.len(), |row, etas, out| {
            let mut means = vec![0.0; etas.len()];
            for (category, out) in out.chunks_mut(2).enumerate() {
                let within =
                    dispatch!(simd => self.expect(simd, [row, category], etas, &mut means));
                let [mean, between] = moments(&means);
                out.copy_from_slice(&[mean, (between + if noise { within } else { 0.0 }).sqrt()]);
            }
        })
    }

    /// The ends of the interval with equal tails, for each row or each row and category.
    pub fn intervals(&self, noise: bool, prob: f64) -> Result<Vec<f64>> {
        crate::batch::Domain::Probability
            .scalar("prob")
            .check(crate::array::Array::scalar(prob).view())?;
        let noise = noise && self.parameters.len() == 1;
        self.each_row(2 * self.parameters.len(), |row, etas, out| {
            let mut values = vec![0.0; etas.len()];
            for (category, out) in out.chunks_mut(2).enumerate() {
                self.fill([row, category], noise, etas, &mut values);
                let [low, high] =
                    [0.5 - 0.5 * prob, 0.5 + 0.5 * prob].map(|level| quantile(&mut values, level));
                let is_whole = noise && !self.family.has_sigma();
                out.copy_from_slice(&if is_whole {
                    [low.floor(), high.ceil()]
                } else {
                    [low, high]
                });
            }
        })
    }
}
