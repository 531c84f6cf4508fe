"""95% confidence intervals."""

import math

Z95 = 1.959963984540054


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's score interval for a proportion."""
    if not trials:
        return math.nan, math.nan
    spread = Z95 * math.sqrt(successes * (trials - successes) / trials + Z95**2 / 4)
    centre, total = successes + Z95**2 / 2, trials + Z95**2
    return max(0.0, (centre - spread) / total), min(1.0, (centre + spread) / total)
