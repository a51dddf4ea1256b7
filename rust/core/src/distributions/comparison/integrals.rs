//! The probabilities and losses of independent arms, each as one integral.

use std::collections::HashMap;

use super::arm::{Arm, Space};
use super::frame::{Affine, Frame, Nodes, ln_jacobian};
use crate::distributions::univariate::Side;
use crate::quadrature::{NODES, Panel, ln_integral};
use crate::simd::{Lanes, Simd, dispatch, simd};

/// A tail of one arm, at the image of the point being integrated over.
#[derive(Clone, Copy)]
struct Factor {
    arm: Arm,
    map: Affine,
    side: Side,
}

/// The log of a density, or of dx/dv for `None`; and the sum of the factors' logarithms.
#[simd]
fn evaluate<S: Simd>(
    simd: S,
    frame: Frame,
    density: Option<Arm>,
    factors: &[Factor],
    panels: &[Panel],
) -> [Vec<f64>; 2] {
    let (nodes, width): (Vec<Nodes<S>>, _) = (frame.nodes(simd, panels), Lanes::<S>::LEN);
    let [mut weights, mut tails] = [(); 2].map(|()| vec![0.0; panels.len() * NODES]);
    for (row, out) in nodes.iter().zip(weights.chunks_mut(width)) {
        match density {
            Some(arm) => arm.ln_density(simd, row.position) + row.ln_stretch,
            None => ln_jacobian(frame.space(), *row),
        }
        .store(out);
    }
    let mut positions = Vec::with_capacity(nodes.len());
    for factor in factors {
        positions.clear();
        for row in &nodes {
            positions.push(factor.map.carry(row.position, frame.space(), factor.arm.space()));
        }
        for (ln_tail, out) in factor
            .arm
            .ln_tails(simd, &positions, factor.side)
            .into_iter()
            .zip(tails.chunks_mut(width))
        {
            (Lanes::load(simd, out) + ln_tail).store(out);
        }
    }
    [weights, tails]
}

fn with_bound([weights, mut tails]: [Vec<f64>; 2]) -> [Vec<f64>; 2] {
    tails.iter_mut().zip(&weights).for_each(|(tail, weight)| *tail += weight);
    [tails, weights]
}

/// The log of the mean of a product of tails, over one arm in a frame.
fn ln_mean(frame: Frame, arm: Arm, factors: &[Factor]) -> f64 {
    let smooth = factors.iter().all(|factor| {
        factor.arm.space() == Space::Line
            || (factor.map == Affine::IDENTITY && factor.arm.space() == frame.space())
    });
    ln_integral(frame.layout(arm, smooth), |panels| {
        with_bound(dispatch!(simd => evaluate(simd, frame, Some(arm), factors, panels)))
    })
}

/// Moves arms that are all on the line by a common amount, so that the one at `origin` is at zero.
fn centre(arms: &mut [Arm], origin: usize) {
    if arms.iter().all(|arm| arm.space() == Space::Line) {
        let [by, _] = arms[origin].bulk();
        arms.iter_mut().for_each(|arm| *arm = arm.shifted(-by));
    }
}

/// ln P(b − a ≤ gap), or of the upper tail. The narrower arm is the one integrated over.
pub fn ln_difference_tail(a: Arm, b: Arm, gap: f64, side: Side) -> f64 {
    let flip = if a.space() == b.space() && gap == 0.0 {
        b.bulk()[1] < a.bulk()[1]
    } else {
        b.location()[1] < a.location()[1]
    };
    let (mut arms, mut shift, side) =
        if flip { ([b, a], -gap, side.other()) } else { ([a, b], gap, side) };
    centre(&mut arms, 0);
    if arms[1].space() == Space::Line {
        (arms[1], shift) = (arms[1].shifted(-shift), 0.0);
    }
    ln_mean(
        Frame::around(arms[0]),
        arms[0],
        &[Factor { arm: arms[1], map: Affine { scale: 1.0, shift }, side }],
    )
    .min(0.0)
}

/// P(b/a ≤ ratio), or the upper tail.
pub fn ratio_tail(a: Arm, b: Arm, ratio: f64, side: Side) -> f64 {
    let part = |frame, side| {
        ln_mean(frame, a, &[Factor { arm: b, map: Affine { scale: ratio, shift: 0.0 }, side }])
            .exp()
    };
    if a.space() != Space::Line {
        return part(Frame::around(a), side);
    }
    // Dividing by a negative value reverses the inequality.
    let [mu, width] = a.bulk();
    let half = |sign: f64| Frame::Half(sign * ((sign * mu).max(0.0) + width));
    part(half(1.0), side) + part(half(-1.0), side.other())
}

/// E\[max(a − b, 0)\], which is the integral of P(b ≤ x) P(a > x) over x.
pub fn expected_excess(a: Arm, b: Arm) -> f64 {
    if a.has_heavy(Side::Upper) || b.has_heavy(Side::Lower) {
        return f64::INFINITY;
    }
    // The frame must cover both arms' spaces.
    let breadth = |arm: Arm| (arm.space() as usize, -arm.location()[1]);
    let (mut arms, lead) = ([a, b], usize::from(breadth(b) > breadth(a)));
    centre(&mut arms, lead);
    let factors = [(arms[0], Side::Upper), (arms[1], Side::Lower)].map(|(arm, side)| Factor {
        arm,
        map: Affine::IDENTITY,
        side,
    });
    let frame = Frame::around(arms[lead]);
    ln_integral(frame.layout(arms[lead], a.space() == b.space()), |panels| {
        let [values, _] =
            with_bound(dispatch!(simd => evaluate(simd, frame, None, &factors, panels)));
        [values.clone(), values]
    })
    .exp()
}

/// Each arm's chance that all the others lie on this side of it.
pub fn chances_of_extreme(
    arms: &mut [Arm],
    side: Side,
    out: &mut [f64],
) -> crate::error::Result<()> {
    let narrowest = (0..arms.len())
        .min_by(|&a, &b| arms[a].bulk()[1].total_cmp(&arms[b].bulk()[1]))
        .unwrap_or(0);
    centre(arms, narrowest);
    let factors: Vec<Factor> =
        arms.iter().map(|&arm| Factor { arm, map: Affine::IDENTITY, side }).collect();
    // Many arms in one space share a frame, and with it the product of all their tails on each panel.
    let shared = (arms.len() > 8 && arms.iter().all(|arm| arm.space() == arms[0].space()))
        .then(|| Frame::around(arms[narrowest]));
    let mut products: HashMap<[u64; 2], Vec<f64>> = HashMap::new();
    for (index, (&arm, out)) in arms.iter().zip(out).enumerate() {
        crate::parallel::checkpoint()?;
        let Some(frame) = shared else {
            let mut others = arms.to_vec();
            centre(&mut others, index);
            let arm = others.remove(index);
            *out = ln_mean(
                Frame::around(arm),
                arm,
                &others.iter().map(|&arm| Factor { arm, ..factors[0] }).collect::<Vec<_>>(),
            )
            .exp()
            .min(1.0);
            continue;
        };
        let ln_chance = ln_integral(frame.layout(arm, true), |panels| {
            let [weights, mut tails] = dispatch!(simd => evaluate(simd, frame, Some(arm), &factors[index..=index], panels));
            for (&panel, own) in panels.iter().zip(tails.chunks_mut(NODES)) {
                let all = products.entry(panel.map(f64::to_bits)).or_insert_with(|| {
                    let [_, tails] =
                        dispatch!(simd => evaluate(simd, frame, None, &factors, &[panel]));
                    tails
                });
                // A chance below e⁻⁸⁰⁰ is zero, and is not worth locating.
                own.iter_mut().zip(&*all).for_each(|(own, all)| *own = (all - *own).max(-800.0));
            }
            with_bound([weights, tails])
        });
        *out = ln_chance.exp().min(1.0);
    }
    Ok(())
}
