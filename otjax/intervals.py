"""95% confidence intervals."""

import math

import numpy as np

Z95 = 1.959963984540054


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's score interval for a proportion."""
    if not trials:
        return math.nan, math.nan
    spread = Z95 * math.sqrt(successes * (trials - successes) / trials + Z95**2 / 4)
    centre, total = successes + Z95**2 / 2, trials + Z95**2
    return max(0.0, (centre - spread) / total), min(1.0, (centre + spread) / total)


def mean_interval(sample: np.ndarray) -> tuple[float, float, float]:
    """A sample's mean, and Student's interval for it."""
    from scipy.special import stdtrit

    mean, count = float(sample.mean()), len(sample)
    spread = (
        stdtrit(count - 1, 0.975) * sample.std(ddof=1) / math.sqrt(count) if count > 1 else math.nan
    )
    return mean, mean - spread, mean + spread
