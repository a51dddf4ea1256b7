//! Priors on positive parameters, as densities of their logarithms.

/// The prior of an sd, a dispersion or degrees of freedom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScalePrior {
    /// The absolute value of a t variable.
    HalfT {
        /// The degrees of freedom.
        df: f64,
        /// The scale.
        scale: f64,
    },
    /// The parameter to a power is gamma: −1 gives an inverse gamma, and −2 one on its square.
    Gamma {
        /// The shape.
        alpha: f64,
        /// The rate.
        rate: f64,
        /// The power.
        power: f64,
    },
}

impl ScalePrior {
    /// The log density of t, the parameter's logarithm, up to a constant; and its slope.
    pub fn ln_density(self, t: f64) -> [f64; 2] {
        match self {
            Self::HalfT { df, scale } => {
                let square = (t.exp() / scale).powi(2) / df;
                [t - 0.5 * (df + 1.0) * square.ln_1p(), 1.0 - (df + 1.0) / (1.0 + 1.0 / square)]
            }
            Self::Gamma { alpha, rate, power } => {
                let growth = rate * (power * t).exp();
                [alpha * power * t - growth, power * (alpha - growth)]
            }
        }
    }
}
