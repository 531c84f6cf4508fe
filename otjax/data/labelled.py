"""Tableaux with their labels, held on the host."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from otjax.errors import InputError, counted, unknown
from otjax.options import real_numbers

MAX_CONSTRAINTS = 5_000
MAX_CELLS = 500_000_000
# Larger counts are no longer told apart in float32.
MAX_VIOLATIONS = 2**24
HAND = "☞"


def canonical(label: str) -> str:
    """The same for labels that look the same, however their accents were typed."""
    return unicodedata.normalize("NFC", label.replace("\N{NO-BREAK SPACE}", " ").strip())


class Named(np.ndarray):
    """A learned grammar's array, which remembers its constraints so that other data match by name.

    Arrays that are computed from it do not.
    """

    constraints: tuple[str, ...] | None = None

    @classmethod
    def of(cls, array: ArrayLike, constraints: tuple[str, ...]) -> "Named":
        named = np.asarray(array).view(cls)
        named.constraints = constraints
        return named

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Tableaux:
    """Ragged tableaux: all candidates in one list, and `sizes[i]` of them for input i.

    A *form* is an overt form of one input. Candidates of an input that share an overt label are
    parses of that form. Forms are numbered in order of first appearance.

    Args:
        constraints: Their names.
        inputs: A label for each tableau.
        sizes: The number of candidates in each.
        outputs: A label for each candidate.
        violations: Shape (candidates, constraints).
        overts: Each candidate's overt form. By default its output.
        abbreviations: Short names for the constraints. By default their names.
        covariates: By name, a number or a label for every tableau, such as its speaker.
    """

    def __init__(
        self,
        constraints: Sequence[str],
        inputs: Sequence[str],
        sizes: ArrayLike,
        outputs: Sequence[str],
        violations: ArrayLike,
        overts: Sequence[str] | None = None,
        abbreviations: Sequence[str] | None = None,
        covariates: Mapping[str, Sequence[float] | Sequence[str]] | None = None,
    ) -> None:
        self.covariates = {
            name: np.asarray(values).tolist() for name, values in (covariates or {}).items()
        }
        self.constraints = tuple(map(str, constraints))
        self.abbreviations = tuple(abbreviations or self.constraints)
        self.inputs = tuple(map(str, inputs))
        self.outputs = tuple(map(str, outputs))
        self.overts = self.outputs if overts is None else tuple(map(str, overts))
        self.sizes = np.asarray(sizes, dtype=np.int64)
        check_size(len(self.outputs), len(self.constraints))
        try:
            self.violations = np.array(violations, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Violations must be numbers, {len(self.constraints)} a candidate: {error}"
            ) from None
        self._validate()
        self.violations.flags.writeable = False
        self.offsets = np.concatenate([[0], np.cumsum(self.sizes)])
        self.candidate_input = np.repeat(np.arange(len(self.inputs)), self.sizes)
        self.forms: dict[tuple[int, str], int] = {}
        pairs = zip(self.candidate_input.tolist(), self.overts, strict=True)
        self.candidate_form = np.array([self.forms.setdefault(p, len(self.forms)) for p in pairs])
        self.form_input = np.array([index for index, _ in self.forms])
        self.form_overts = tuple(overt for _, overt in self.forms)

    def _validate(self) -> None:
        if not self.constraints or not self.outputs:
            raise InputError("Tableaux need at least one constraint and one candidate.")
        name, count = Counter(self.constraints).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} constraints are named '{name}'. Give each its own name.")
        if self.sizes.shape != (len(self.inputs),) or self.sizes.min() < 1:
            raise InputError("Each input needs a tableau with at least one candidate.")
        if not self.sizes.sum() == len(self.outputs) == len(self.overts):
            raise InputError(
                f"The tableaux hold {self.sizes.sum()} candidates, but there are "
                f"{len(self.outputs)} outputs and {len(self.overts)} overt forms."
            )
        for name, values in self.covariates.items():
            if np.shape(values) != self.sizes.shape:
                raise InputError(f"The covariate '{name}' needs one value for each tableau.")
        shape = (len(self.outputs), len(self.constraints))
        if self.violations.shape != shape:
            raise InputError(
                f"Violations have shape {self.violations.shape}, but {shape[0]} candidates "
                f"and {shape[1]} constraints need {shape}."
            )
        bad = np.argwhere(~(np.abs(self.violations) <= MAX_VIOLATIONS))
        if len(bad):
            row, column = bad[0]
            raise InputError(
                f"Candidate '{self.outputs[row]}' has {self.violations[row, column]} violations of "
                f"{self.constraints[column]}; use a number no larger than {MAX_VIOLATIONS:,}."
            )

    @property
    def hidden(self) -> bool:
        """Whether some overt form has several parses."""
        return len(self.forms) < len(self.outputs)

    @cached_property
    def by_name(self) -> np.ndarray:
        """The columns in the order of their names, which settles choices between equals."""
        return np.array(sorted(range(len(self.constraints)), key=self.constraints.__getitem__))

    def candidates(self, input: int) -> np.ndarray:
        return np.arange(self.offsets[input], self.offsets[input + 1])

    def candidates_of(self, inputs: np.ndarray) -> np.ndarray:
        """The candidates of several inputs, one after another."""
        sizes = self.sizes[inputs]
        shifts = self.offsets[inputs] - (np.cumsum(sizes) - sizes)
        return np.repeat(shifts, sizes) + np.arange(sizes.sum())

    @cached_property
    def by_form(self) -> tuple[np.ndarray, np.ndarray]:
        """The candidates sorted by form, and where each form starts among them."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.candidate_form))])
        return np.argsort(self.candidate_form, kind="stable"), starts

    def parses(self, form: int) -> np.ndarray:
        order, starts = self.by_form
        return order[starts[form] : starts[form + 1]]

    def is_constant(self, column: np.ndarray) -> bool:
        """Whether a number for each candidate is the same throughout every tableau."""
        return bool((column == column[self.offsets[self.candidate_input]]).all())

    def input_column(self, repeat: bool = True) -> list[str]:
        """An input for each candidate. Blanks continue a tableau wherever a repeat could be read
        as another grouping: where parses share a label, or an input has several lists."""
        candidates = list(zip(self.outputs, self.overts, strict=True))
        lists = [tuple(candidates[a:b]) for a, b in itertools.pairwise(self.offsets.tolist())]
        kinds = Counter(label for label, _ in set(zip(self.inputs, lists, strict=True)))
        column: list[str] = []
        for label, rows in zip(self.inputs, lists, strict=True):
            clear = repeat and kinds[label] == 1 and len(set(rows)) == len(rows)
            column += [label] + [label if clear else ""] * (len(rows) - 1)
        return column

    def describe_input(self, input: int) -> str:
        """Its label, with any covariates."""
        given = {name: values[input] for name, values in self.covariates.items()}
        about = ", ".join(
            f"{k} {v if isinstance(v, str) else f'{v:.10g}'}" for k, v in given.items()
        )
        return self.inputs[input] + (f" ({about})" if about else "")

    def describe_form(self, form: int) -> str:
        return f"{self.describe_input(self.form_input[form])} → {self.form_overts[form]}"

    def candidate_label(self, candidate: int) -> str:
        """Its full form. A parse without one of its own gets its number in the tableau."""
        label = self.outputs[candidate]
        starts = self.by_form[1]
        form = self.candidate_form[candidate]
        if label != self.overts[candidate] or starts[form + 1] - starts[form] == 1:
            return label
        return f"{label} #{candidate - self.offsets[self.candidate_input[candidate]] + 1}"

    def constraint_index(self, name: str) -> int:
        """The column of a constraint, given its name or its abbreviation."""
        if name in self.constraints:
            return self.constraints.index(name)
        if self.abbreviations.count(name) == 1:
            return self.abbreviations.index(name)
        raise unknown("constraint", name, self.constraints)

    def matching(self, name: str) -> list[str]:
        """The constraint of that name or abbreviation, or for "Ident*" all that begin so."""
        if name in self.constraints or self.abbreviations.count(name) == 1:
            return [self.constraints[self.constraint_index(name)]]
        starting = [
            constraint for constraint in self.constraints if constraint.startswith(name[:-1])
        ]
        return starting if name.endswith("*") else []

    def indices(self, name: str) -> list[int]:
        """The columns of the constraints that match a name. There must be some."""
        return list(map(self.constraint_index, self.matching(str(name)) or [name]))

    def marked(
        self, inputs: Iterable[str] | None, constraints: Iterable[str] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Marks the named inputs, and the named constraints."""
        inputs, constraints = (
            [names] if isinstance(names, str) else list(names or ())
            for names in (inputs, constraints)
        )
        for name in set(inputs).difference(self.inputs):
            raise unknown("input", name, self.inputs)
        columns = [k for name in constraints for k in self.indices(name)]
        return np.isin(self.inputs, inputs), np.isin(np.arange(len(self.constraints)), columns)

    def part(self, inputs: np.ndarray, constraints: np.ndarray) -> "Tableaux":
        def picked(labels: Sequence, places: np.ndarray) -> list:
            return [labels[at] for at in places.tolist()]

        rows = self.candidates_of(inputs)
        return Tableaux(
            picked(self.constraints, constraints),
            picked(self.inputs, inputs),
            self.sizes[inputs],
            picked(self.outputs, rows),
            self.violations[np.ix_(rows, constraints)],
            picked(self.overts, rows),
            picked(self.abbreviations, constraints),
            {name: picked(values, inputs) for name, values in self.covariates.items()},
        )

    def per_constraint(self, values: Any, default: float | None = None) -> np.ndarray:
        """One number a constraint, from a single number, a list in order, or a dict by name.

        In a dict, "Ident*" stands for all that begin so, except those that a longer key names.
        """
        count = len(self.constraints)
        if isinstance(values, Named) and values.constraints:
            values = dict(zip(values.constraints, values.tolist(), strict=True))
        if hasattr(values, "items"):
            keys = sorted(values.keys(), key=lambda key: (key in self.constraints, len(str(key))))
            named = {k: values[key] for key in keys for k in self.indices(key)}
            if default is None and len(named) < count:
                absent = next(c for i, c in enumerate(self.constraints) if i not in named)
                raise InputError(f"No value is given for the constraint '{absent}'.")
            values = [named.get(index, default) for index in range(count)]
        array = real_numbers("Constraint values", values)
        if array.shape not in [(), (count,)]:
            raise InputError(f"{array.size} values are given for {count} constraints.")
        if not (np.abs(array) < 1e30).all():
            raise InputError("Constraint values must be finite numbers.")
        return np.broadcast_to(array, count).copy()

    def __repr__(self) -> str:
        tableaux = counted(len(self.inputs), "tableau", "tableaux")
        return (
            f"{tableaux}, {counted(len(self.outputs), 'candidate')}, "
            f"{counted(len(self.constraints), 'constraint')}"
        )


def check_size(candidates: int, constraints: int, where: str = "") -> None:
    if constraints > MAX_CONSTRAINTS or candidates * constraints > MAX_CELLS:
        raise InputError(
            f"{where}{candidates:,} candidates × {constraints:,} constraints is past the limits of "
            f"{MAX_CONSTRAINTS:,} constraints and {MAX_CELLS:,} cells."
        )
