"""Write tables.rs, the coefficients of every fitted or expanded function in the core crate.

Run `make tables`.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import mpmath as mp

mp.mp.dps = 120
Function = Callable[[mp.mpf], mp.mpf]
UNIFORM_TERMS = 28


def polynomial(function: Function, low: float, high: float, terms: int) -> list[mp.mpf]:
    """Interpolate at Chebyshev nodes, which is within a small factor of the minimax fit."""
    points = nodes(low, high, terms)
    powers = mp.matrix([[x**k for k in range(terms)] for x in points])
    return list(mp.lu_solve(powers, [function(x) for x in points]))


def rational(
    function: Function, low: float, high: float, terms: int
) -> tuple[list[mp.mpf], list[mp.mpf]]:
    """Fit a ratio of polynomials in relative error, by Sanathanan and Koerner's iteration."""
    points = nodes(low, high, 8 * terms)
    values = [function(x) for x in points]
    bottom = [mp.mpf(1)]
    for _ in range(8):
        rows, right = [], []
        for x, y in zip(points, values, strict=True):
            weight = 1 / (y * sum(c * x**k for k, c in enumerate(bottom)))
            powers = [weight * x**k for k in range(terms)]
            rows.append(powers + [-y * power for power in powers[1:]])
            right.append(weight * y)
        solution = list(mp.qr_solve(mp.matrix(rows), right)[0])
        top, bottom = solution[:terms], [mp.mpf(1), *solution[terms:]]
    return top, bottom


def nodes(low: float, high: float, count: int) -> list[mp.mpf]:
    # The small offset keeps a node off a removable singularity at the centre.
    middle, radius = (mp.mpf(low) + high) / 2 + mp.mpf("1e-20"), (mp.mpf(high) - low) / 2
    return [middle + radius * mp.cospi(mp.mpf(2 * k + 1) / (2 * count)) for k in range(count)]


def stirling_correction(inverse: mp.mpf) -> mp.mpf:
    a = 1 / inverse
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def mills(centred: mp.mpf) -> mp.mpf:
    s = centred + 0.5
    z = 4 * s / (1 - s)
    return (mp.ncdf(-z) * mp.exp(z * z / 2) * (1 + z) - 0.5) / s


def normal_quantile_ratio(w: mp.mpf) -> mp.mpf:
    """Return z / (2p - 1), where w = -ln(4p(1 - p))."""
    spread = mp.sqrt(-mp.expm1(-w))
    log_tail = -w - mp.log(2 * (1 + spread))
    return mp.findroot(lambda z: mp.log(mp.ncdf(-z)) - log_tail, mp.sqrt(1.6 * w)) / spread


def uniform_row(skew: Fraction) -> list[Fraction]:
    """Expand f = ζ/u, where u u' = ζ (1 + δu - ρu²), δ is the skew and ρ = (1 - δ²)/4."""
    rho = (1 - skew * skew) / 4
    u, square = [Fraction(0), Fraction(1)], [Fraction(0), Fraction(0), Fraction(1)]
    for n in range(2, UNIFORM_TERMS + 2):
        square.append(2 * (skew * u[n - 1] - rho * square[n - 1]) / (n + 1))
        u.append((square[n + 1] - sum(u[j] * u[n + 1 - j] for j in range(2, n))) / 2)
    f = [Fraction(1)]
    for n in range(1, UNIFORM_TERMS + 1):
        f.append(-sum(u[j + 1] * f[n - j] for j in range(1, n + 1)))
    return f


def uniform_table() -> list[list[mp.mpf]]:
    """Recover each f_k, which is δ^(k mod 2) times a polynomial in δ², from its values."""
    width = UNIFORM_TERMS // 2 + 1
    skews = range(1, width + 1)
    rows = [uniform_row(Fraction(skew)) for skew in skews]
    table = []
    for k in range(1, UNIFORM_TERMS + 1):
        count = k // 2 + 1
        powers = mp.matrix([[s ** (2 * j + k % 2) for j in range(count)] for s in skews[:count]])
        values = [mp.mpf(row[k].numerator) / row[k].denominator for row in rows[:count]]
        table.append([*mp.lu_solve(powers, values)] + [0] * (width - count))
    return table


def literal(values: Sequence[mp.mpf]) -> str:
    return "[" + ", ".join(repr(float(value)) for value in values) + "]"


def emit(name: str, meaning: str, values: Sequence[mp.mpf]) -> None:
    print(f"\n/// {meaning}\npub const {name}: [f64; {len(values)}] = {literal(values)};")


def main() -> None:
    print("//! Written by generate_tables.py. Coefficients ascend by power.")
    print("#![allow(clippy::approx_constant)]")
    emit(
        "EXP",
        "(eʳ − 1 − r)/r² for |r| ≤ ln(2)/2.",
        polynomial(lambda r: (mp.expm1(r) - r) / r**2, -0.3466, 0.3466, 11),
    )
    emit(
        "ATANH",
        "(2 atanh(s)/s − 2)/s² in s², for |s| ≤ 3 − 2√2.",
        polynomial(lambda t: (2 * mp.atanh(mp.sqrt(t)) / mp.sqrt(t) - 2) / t, 0, 0.02944, 8),
    )
    emit(
        "SINE",
        "sin(πu)/u in u², for |u| ≤ 1/2.",
        polynomial(lambda t: mp.sinpi(mp.sqrt(t)) / mp.sqrt(t), 0, 0.25, 9),
    )
    emit(
        "COSINE",
        "cos(πu) in u², for |u| ≤ 1/2.",
        polynomial(lambda t: mp.cospi(mp.sqrt(t)), 0, 0.25, 9),
    )
    emit(
        "STIRLING",
        "a ln(Γ(a) eᵃ a^(1/2 − a)/√2π) in 1/a − 1/2, for a ≥ 1.",
        polynomial(lambda t: stirling_correction(t + 0.5), -0.5, 0.5, 32),
    )
    emit(
        "LOG_FACTORIAL",
        "ln Γ(1 + a)/(a (a − 1)) in a − 1/2, for 0 ≤ a ≤ 1.",
        polynomial(lambda t: mp.loggamma(t + 1.5) / (t * t - 0.25), -0.5, 0.5, 22),
    )
    emit(
        "MILLS",
        "((1 + z) e^(z²/2) Φ(−z) − 1/2)/s in s − 1/2, where s = z/(z + 4) and z ≥ 0.",
        polynomial(mills, -0.5, 0.5, 26),
    )
    emit(
        "QUANTILE_CENTRE",
        "Φ⁻¹(p)/(2p − 1) in w − 3.125, where w = −ln(4p(1 − p)) ≤ 6.25.",
        polynomial(lambda t: normal_quantile_ratio(t + 3.125), -3.125, 3.125, 25),
    )
    top, bottom = rational(
        lambda t: mp.sqrt(2) * (t + 2.5) - normal_quantile_ratio((t + 2.5) ** 2), 0, 24.8, 18
    )
    emit("QUANTILE_TAIL_TOP", "Numerator of √(2w) − Φ⁻¹(p)/(2p − 1) in √w − 2.5, beyond.", top)
    emit("QUANTILE_TAIL_BOTTOM", "Its denominator.", bottom)
    student = mp.taylor(lambda u: mp.sinc(1j * u / 2).real ** -0.5, 0, 20)[2::2]
    emit("STUDENT", "The coefficients of ζ⁴, ζ⁸, … in (sinh(ζ²/2)/(ζ²/2))^(−1/2).", student)
    table = uniform_table()
    print(
        "\n/// Row k − 1 is fₖ/δ^(k mod 2) in δ², where fₖ is the coefficient of ζᵏ in Temme's f."
    )
    print(f"pub const UNIFORM: [[f64; {len(table[0])}]; {len(table)}] = [")
    print(",\n".join(literal(row) for row in table) + "];")


if __name__ == "__main__":
    main()
