//! The coordinate that a comparison is integrated over, and how one arm's points map to another's.

use super::arm::{Arm, Space};
use crate::quadrature::{self, Layout, Panel};
use crate::simd::{Lanes, Scaled, Simd, simd};

/// A map from a coordinate v on the line to positions.
#[derive(Clone, Copy)]
pub enum Frame {
    /// `centre` · eᵛ, in a space of odds or of positive values.
    Logarithmic(Space, f64),
    /// `centre` + `width` · sinh(v), which is straight in the bulk and shortens heavy tails.
    Line { centre: f64, width: f64 },
    /// `centre` · eᵛ on the line, which covers the half with the centre's sign.
    Half(f64),
}

/// A row of nodes.
#[derive(Clone, Copy)]
pub struct Nodes<S: Simd> {
    pub position: Scaled<S>,
    /// The logarithm of the factor that makes [`Arm::ln_density`] a density of v.
    pub ln_stretch: Lanes<S>,
}

/// A line frame is straight over this many of an arm's widths.
const STRAIGHT: f64 = 8.0;

impl Frame {
    /// The frame that suits an arm.
    pub fn around(arm: Arm) -> Self {
        match (arm.space(), arm.bulk()) {
            (Space::Line, [centre, width]) => Self::Line { centre, width: STRAIGHT * width },
            (space, [centre, _]) => Self::Logarithmic(space, centre.clamp(1e-300, 1e300)),
        }
    }

    pub fn space(self) -> Space {
        if let Self::Logarithmic(space, _) = self { space } else { Space::Line }
    }

    /// Where an arm of this frame's space has its bulk. Panels are aligned, so that arms can share them.
    pub fn layout(self, arm: Arm, smooth: bool) -> Layout {
        let [bulk, spread] = arm.bulk();
        let (centre, width, limit) = match self {
            Self::Logarithmic(_, centre) => {
                ((bulk.clamp(1e-300, 1e300) / centre).ln(), spread, 1e300)
            }
            Self::Line { centre, width } => (
                ((bulk - centre) / width).asinh(),
                spread / (bulk - centre).hypot(width),
                700.0 - width.ln().max(0.0),
            ),
            Self::Half(centre) => (0.0, spread / centre.abs(), 700.0 - centre.abs().ln().abs()),
        };
        let width = width.min(1.0).log2().round().exp2();
        let resolution =
            if let Self::Line { .. } = self { bulk.abs() / spread } else { 1.0 / width };
        Layout {
            centre: (centre / (4.0 * width)).round() * 4.0 * width,
            width,
            limit,
            noise: f64::EPSILON * (resolution + centre.abs() / width),
            smooth,
        }
    }

    /// The nodes of some panels.
    #[simd]
    pub fn nodes<S: Simd>(self, simd: S, panels: &[Panel]) -> Vec<Nodes<S>> {
        let mut rows = Vec::with_capacity(panels.len() * quadrature::NODES / Lanes::<S>::LEN);
        for &panel in panels {
            for row in quadrature::nodes(panel).chunks(Lanes::<S>::LEN) {
                let (v, zero) = (Lanes::load(simd, row), Lanes::splat(simd, 0.0));
                rows.push(match self {
                    Self::Logarithmic(_, centre) => Nodes {
                        position: Scaled { factor: zero + centre, exponent: v },
                        ln_stretch: zero,
                    },
                    Self::Line { centre, width } => {
                        let (up, down) = (v.exp_m1(), (-v).exp_m1());
                        Nodes {
                            position: Scaled::plain((up - down).mul_add(0.5 * width, centre)),
                            ln_stretch: (up + down).mul_add(0.5 * width, width).ln(),
                        }
                    }
                    Self::Half(centre) => Nodes {
                        position: Scaled::plain(v.exp() * centre),
                        ln_stretch: v + centre.abs().ln(),
                    },
                });
            }
        }
        rows
    }
}

/// The map x ↦ `scale` · x + `shift`.
#[derive(Clone, Copy, PartialEq)]
pub struct Affine {
    pub scale: f64,
    pub shift: f64,
}

impl Affine {
    pub const IDENTITY: Self = Self { scale: 1.0, shift: 0.0 };

    /// The position in one space of the image of a position in another.
    #[inline(always)]
    pub fn carry<S: Simd>(self, position: Scaled<S>, from: Space, to: Space) -> Scaled<S> {
        if self == Self::IDENTITY && from == to {
            return position;
        }
        let one = Lanes::splat(position.factor.simd(), 1.0);
        let (x, rest) = match from {
            Space::Unit => {
                let odds = position.value().min(1e300);
                (
                    position.over(1.0 + odds).or(odds.lt(1e300), Scaled::plain(one)),
                    1.0 / (1.0 + odds),
                )
            }
            Space::Positive => (position, 1.0 - position.value()),
            Space::Line => (position, 1.0 - position.factor),
        };
        let value = if from == Space::Line { x.factor } else { x.value() };
        let image = value.mul_add(self.scale, self.shift).clamp(-1e305, 1e305);
        if to == Space::Line {
            return Scaled::plain(image);
        }
        // A pure scaling keeps values that have underflowed.
        let kept = from != Space::Line && self.shift == 0.0 && self.scale > 0.0;
        let (none, all) = (
            Scaled { factor: one, exponent: one * f64::NEG_INFINITY },
            Scaled { factor: one, exponent: one * f64::INFINITY },
        );
        let scaled = if kept {
            x.times(one * self.scale)
        } else {
            Scaled::plain(image).or(image.gt(0.0), none)
        };
        if to == Space::Positive {
            return scaled;
        }
        let remainder = value.mul_add(1.0 - self.scale, rest) - self.shift;
        scaled.over(remainder.max(1e-300)).or(remainder.gt(0.0), all)
    }
}

/// The logarithm of dx/dv at a row of nodes.
#[inline(always)]
pub fn ln_jacobian<S: Simd>(space: Space, Nodes { position, ln_stretch }: Nodes<S>) -> Lanes<S> {
    match space {
        Space::Unit => {
            let distance = position.ln().abs();
            -distance - 2.0 * (-distance).exp().ln_1p()
        }
        Space::Positive => position.ln(),
        Space::Line => ln_stretch,
    }
}
