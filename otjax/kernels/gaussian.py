"""Exact winning probabilities under Gaussian noise.

For each state of the automaton we carry M(t), the probability of reaching it with the last
deciding noisy value above t. Taking constraint k at t multiplies M(t) by k's density there, and by
the distribution function of every other constraint that stops being active. Integrating what flows
into a state, from the top down, gives its own M.

The integrals run over panels that follow the ranking values, however far apart those are. Within
a panel it is the *logarithm* of the inflow that is interpolated: that is nearly quadratic, and it
keeps every sum positive, so even forms hundreds of standard deviations away stay finite.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import custom_vmap
from jax.scipy.special import log_ndtr

from otjax.kernels.arrays import leading, take
from otjax.kernels.flow import Flow
from otjax.kernels.logspace import NOTHING, logsumexp

# In standard deviations: how far fine panels reach from a ranking value, and their most width.
_REACH, _WIDTH = 6.0, 2.0
_FINE = round(2 * _REACH / _WIDTH)
# Coarse panels on each side, out to the midpoint between neighbouring values.
_COARSE = 3
_NODES, _POINTS, _TOGETHER = 8, 3, 8


class _Panels(NamedTuple):
    """Top edges and widths. An edge is an offset from a ranking value, which spares rounding."""

    anchor: Array
    top: Array
    width: Array


def log_probabilities(values: Array, noise: Array, flow: Flow) -> Array:
    """Each candidate's log-probability of winning."""
    noise = jnp.maximum(noise, 1e-7)
    scale = lax.stop_gradient(noise)
    nodes, interpolate, log_weights = (jnp.asarray(x, values.dtype) for x in _rule())
    earlier = np.tri(_TOGETHER + 1, _TOGETHER, -1, dtype=bool).T[:, None]

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def sweep(reached: Array, panels: _Panels) -> Array:
        offsets = (panels.top - nodes[:, None] * panels.width) * (scale / noise)
        z = jnp.clip((panels.anchor - leading(values, 2)) / noise + offsets, -1e9, 1e9)
        log_density, log_below = -(z**2 + np.log(2 * np.pi).item()) / 2, log_cdf(z)
        used = panels.width > 0
        log_width = jnp.where(
            used, jnp.log(jnp.where(used, panels.width, 1) * scale / noise), NOTHING
        )

        def weight(edges: Array, constraint: Array) -> Array:
            spent = flow.spent[edges].astype(values.dtype)
            below = jnp.tensordot(spent, log_below, (0, 0), precision="highest")
            return take(log_density, constraint) + below

        def integrate(inflow: Array, reached: Array) -> tuple[Array, Array]:
            peak = lax.stop_gradient(inflow.max(axis=1))
            points = jnp.einsum(
                "iqn,snp->iqsp", interpolate, inflow - peak[:, None], precision="highest"
            )
            # Only at a kink in a coarse panel could the polynomial shoot this far up.
            points = jnp.minimum(points, 3) + leading(log_weights, 2)
            pieces = _add(*points.swapaxes(0, 1))
            _, within = lax.scan(
                lambda a, b: (_add(a, b),) * 2, jnp.full_like(peak, NOTHING), pieces
            )
            within = within + peak + log_width
            tops = _add(
                logsumexp(jnp.where(earlier, within[-1].T[..., None], NOTHING)), reached[:, None]
            )
            return _add(within[:-1].swapaxes(0, 1), tops[:, None, :-1]), tops[:, -1]

        return flow.propagate(weight, integrate, reached, (_NODES, _TOGETHER), values.dtype)[1]

    def sweep_if_used(reached: Array, panels: _Panels) -> tuple[Array, None]:
        used = _in_any_run(panels.width[0] > 0)
        return lax.cond(used, sweep, lambda reached, _: reached, reached, panels), None

    start = jnp.full(flow.slots, NOTHING, values.dtype)
    return flow.candidates(
        lax.scan(sweep_if_used, start, _panels(lax.stop_gradient(values), scale))[0]
    )


def _panels(values: Array, noise: Array) -> _Panels:
    """Panels from the top down, the unused ones last, shape (groups, together).

    Values within reach of each other form a cluster, which fine panels cover evenly. Each value
    has room for as many panels as it could need alone.
    """
    value, place = -jnp.sort(-values), jnp.arange(len(values))
    halves = (value[:-1] - value[1:]) / (2 * noise)
    end = jnp.full(1, _REACH, values.dtype)
    above, below = jnp.concatenate([end, halves]), jnp.concatenate([halves, end])
    first = value[head := lax.cummax(jnp.where(above >= _REACH, place, 0))]
    last = value[lax.cummin(jnp.where(below >= _REACH, place, len(value)), reverse=True)]
    length = (first - last) / noise + 2 * _REACH
    count = jnp.ceil(length / _WIDTH - 1e-3)
    number = (leading(jnp.arange(_FINE), 1) + (place - head) * _FINE).astype(values.dtype)
    fine = jnp.where(number < count, length / count, 0)
    share = leading(jnp.arange(_COARSE, dtype=values.dtype), 1)
    upper, lower = (jnp.maximum(room - _REACH, 0) / _COARSE for room in (above, below))
    rows = [
        (value, above - share * upper, upper),
        (first, _REACH - number * fine, fine),
        (value, -_REACH - share * lower, lower),
    ]
    panels = jnp.concatenate([jnp.stack(jnp.broadcast_arrays(*row)) for row in rows], axis=1)
    panels = panels.swapaxes(1, 2).reshape(3, -1)
    panels = jnp.pad(panels, [(0, 0), (0, -panels.shape[1] % _TOGETHER)])
    used_first = jnp.argsort(panels[2] <= 0, stable=True)
    return _Panels(*panels[:, used_first].reshape(3, -1, _TOGETHER))


@functools.cache
def _rule() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gauss nodes on (0, 1); and for each piece between them, a finer Gauss rule.

    The second result interpolates from the nodes to the finer points, and the third has their log
    weights.
    """
    legendre = np.polynomial.legendre
    nodes, (points, weights) = legendre.leggauss(_NODES)[0], legendre.leggauss(_POINTS)
    ends = np.concatenate([[-1], nodes, [1]])
    half = np.diff(ends)[:, None] / 2
    at = ends[:-1, None] + half * (points + 1)
    basis = np.linalg.inv(legendre.legvander(nodes, _NODES - 1))
    return (nodes + 1) / 2, legendre.legvander(at, _NODES - 1) @ basis, np.log(half * weights / 2)


def _add(*terms: Array) -> Array:
    """`logaddexp` in one fused loop, without `log1p`, which a CPU does not vectorise."""
    peak = lax.stop_gradient(functools.reduce(lax.max, jnp.broadcast_arrays(*terms)))
    return jnp.log(sum(jnp.exp(term - peak) for term in terms)) + peak


@jax.custom_jvp
def log_cdf(z: Array) -> Array:
    return log_ndtr(z, series_order=5)


@log_cdf.defjvp
def _log_cdf_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    """JAX's own derivative subtracts two huge numbers in the far tail, and overflows there."""
    (z,), (change,) = primals, tangents
    far, near = jnp.minimum(z, -12), jnp.maximum(z, -12)
    inverse = 1 / far**2
    series = -far * (1 + inverse * (1 + inverse * (-2 + inverse * (10 - 74 * inverse))))
    direct = jnp.exp(-(near**2 + np.log(2 * np.pi).item()) / 2 - log_cdf(near))
    return log_cdf(z), change * jnp.where(z < -12, series, direct)


@custom_vmap
def _in_any_run(flag: Array) -> Array:
    """Under vmap, whether the flag is set in any run, so that `cond` can still skip work."""
    return flag


@_in_any_run.def_vmap
def _(size: int, batched: list[bool], flag: Array) -> tuple[Array, bool]:
    return _in_any_run(flag.any()), False
