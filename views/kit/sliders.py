"""The five sliders that all views share, and the seed."""

import math
from typing import Any

from .controls import Button, Count, Number, Setting, Time

_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def log_stops(low: float, high: float) -> list[float]:
    """Round numbers from `low` to `high`, about evenly spaced on a logarithmic scale."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [stop for power in powers for step in _STEPS if low <= (stop := float(f"{step}e{power}")) <= high]


def round_up(value: float) -> float:
    """The next 1, 2 or 5 times a power of ten. An axis that ends there holds still while its curve moves."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power >= value * (1 - 1e-9))


def whole_stops(low: int, high: int) -> list[int]:
    """The whole numbers among `log_stops`."""
    return [int(stop) for stop in log_stops(low, high) if stop.is_integer()]


_TIMES = [0, 0.001, 0.002, 0.005, *log_stops(0.01, 0.08), *(k / 20 for k in range(2, 20))]
_TIMES += [*(k / 10 for k in range(10, 20)), *(k / 4 for k in range(8, 16)), *(k / 2 for k in range(8, 21))]
_SAMPLES = [*range(1, 21), *range(25, 50, 5), *range(50, 101, 10)]

TAU = Time("tau", "τ", 0.5, 0, 10, _TIMES, hint="split time")
LOCI = Count("L", "L", 2, 1, 100_000, sorted({7, 9, *whole_stops(1, 100_000)}), hint="loci")
N_A = Count("n_a", "n_A", 4, 1, 100, _SAMPLES, hint="lineages from A")
N_B = Count("n_b", "n_B", 4, 1, 100, _SAMPLES, hint="lineages from B")
THETA = Number("theta", "θ", 0.01, 0.0001, 10, log_stops(0.0001, 10), hint="mutation rate, 4Nₑμ")
SLIDERS: tuple[Setting[Any], ...] = (TAU, LOCI, N_A, N_B, THETA)

SEED = Count("seed", "Seed", 1, 0, 10**9)
RESEED = Button("reseed", "Next seed", lambda settings: {SEED: (settings[SEED] + 1) % (SEED.high + 1)})
