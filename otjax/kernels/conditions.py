"""What a ranking must satisfy for an observed form to win, ready to test on many rankings.

A parse wins if, against every rival, each constraint that prefers the rival is dominated by one
that prefers the parse. That is a list of *clauses*, "this L is below one of these Ws", and a
clause is a single AND on the bit mask of the constraints above L.
"""

from collections.abc import Sequence

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from otjax.data.clauses import clauses_of
from otjax.data.labelled import Tableaux
from otjax.data.structure import Structure
from otjax.kernels.arrays import leading, take
from otjax.kernels.bits import pack_words
from otjax.kernels.seam import once

# Parses tested together, and clauses tested in one pass over the rankings.
GROUP = 8
PASS = 8


def word_size(constraints: int) -> int:
    """Bits in each word of a set of constraints. Half words double the samples in a vector."""
    return 16 if constraints <= 16 else 32


class Conditions(eqx.Module):
    """The clauses of every parse that can win for an observed form.

    Parse p has `passes[p]` rows of clauses from row `row[p]` on, and `share[p]` is the part of its
    wins that go to its form, below 1 only with ties. Parse 0 is padding and has no share.
    `of_form[f]` lists form f's parses. `of_language[l]` lists a language's, those with like
    numbers of clauses together, and `datum` says which datum each serves. `of_all` has both for
    data that list every form; it is None if only the observed forms have their clauses.
    """

    loser: np.ndarray
    winners: np.ndarray
    row: np.ndarray
    passes: np.ndarray
    share: np.ndarray
    of_form: np.ndarray
    of_language: np.ndarray
    datum: np.ndarray
    of_all: np.ndarray | None

    def wins(self, above: Array, parses: Array) -> Array:
        """Whether each parse wins under each ranking: shape (parses, *samples).

        `above[c]` is the set of c and all that dominate it: shape (constraints, words, *samples).
        """
        first, passes = take(self.row, parses), take(self.passes, parses)
        samples = above.shape[2:]
        rankings = above.reshape(*above.shape[:2], -1)

        def one_pass(number: Array, holds: Array) -> Array:
            rows = jnp.where(number < passes, first + number, 0)
            loser, winners = once((take(self.loser, rows), take(self.winners, rows)))
            for clause in range(PASS):
                met = take(rankings, loser[:, clause]) & leading(winners[:, clause], 1)
                holds = jnp.minimum(holds, met.max(axis=1))
            return holds

        holds = jnp.ones((len(parses), rankings.shape[2]), above.dtype)
        return lax.fori_loop(0, passes.max(), one_pass, holds).reshape(len(parses), *samples) > 0


def build_conditions(
    tableaux: Tableaux,
    languages: Sequence[np.ndarray],
    contests: Structure,
    settings: Sequence[Sequence[int]] | None,
    every_form: bool,
) -> Conditions:
    """`languages` lists each language's observed forms of `tableaux`.

    The same candidates compete as `contests` groups them: by underlying form, where words have
    several. `settings` then lists the feature settings that each of those needs. Setting s is
    tested as a clause on row constraints + s of the masks.
    """
    count, ties = len(tableaux.constraints), contests.ties
    tie_size = np.bincount(ties)
    leads = contests.possible_winners & (ties == np.arange(len(ties)))
    # A constraint counts as above itself, so this clause always holds.
    padding = (0, 1)
    clauses, row, passes, share = [padding] * PASS, [0], [0], [0.0]
    of_form: dict[int, list[int]] = {}
    all_forms = np.arange(len(tableaux.forms))
    for form in (all_forms if every_form else np.unique(np.concatenate(languages))).tolist():
        of_form[form] = []
        for parse, tied in zip(
            *np.unique(ties[tableaux.parses(form)], return_counts=True), strict=True
        ):
            if leads[parse]:
                input = contests.tableaux.candidate_input[parse]
                rivals = contests.tableaux.candidates(input)
                needed = clauses_of(
                    tableaux.violations[rivals[leads[rivals]]] - tableaux.violations[parse]
                )
                needed += [
                    (count + setting, 1) for setting in (settings[input] if settings else ())
                ]
                of_form[form].append(len(row))
                row.append(len(clauses) // PASS)
                passes.append(-(-len(needed) // PASS))
                share.append(tied / tie_size[parse])
                clauses += needed + [padding] * (-len(needed) % PASS)

    by_form = np.zeros((len(tableaux.forms), max(1, *map(len, of_form.values()))), np.int32)
    for form, parses in of_form.items():
        by_form[form, : len(parses)] = parses

    def listed(languages: Sequence[np.ndarray]) -> np.ndarray:
        """The parses and their data, shape (2, languages, parses)."""
        entries = [
            sorted((-passes[p], p, datum) for datum, f in enumerate(forms) for p in of_form[f])
            for forms in languages
        ]
        length = GROUP * -(-max(1, *map(len, entries)) // GROUP)
        table = np.zeros((3, len(entries), length), np.int32)
        for language, rows in enumerate(entries):
            table[:, language, : len(rows)] = np.array(rows).reshape(-1, 3).T
        return table[1:]

    of_language, datum = listed(languages)
    width = -(-count // 8)
    raw = np.frombuffer(b"".join(w.to_bytes(width, "little") for _, w in clauses), np.uint8)
    sets = np.unpackbits(raw.reshape(-1, PASS, width), axis=-1, count=count, bitorder="little")
    return Conditions(
        loser=np.array([loser for loser, _ in clauses], np.int32).reshape(-1, PASS),
        winners=pack_words(sets, 1, word_size(count)),
        row=np.array(row, np.int32),
        passes=np.array(passes, np.int32),
        share=np.array(share, np.float32),
        of_form=by_form,
        of_language=of_language,
        datum=datum,
        of_all=listed([all_forms]) if every_form else None,
    )
