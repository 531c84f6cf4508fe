"""The bundled systems, and the reward learners on them."""

import csv

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import otjax
from experiments import praat
from otjax.datasets import stress


def table(data):
    """Each input's (overt form, violations) rows, whatever their punctuation."""
    own = data.tableaux

    def bare(label):
        return label.strip("|[]").replace("-", " ")

    return {
        bare(name): sorted((bare(own.overts[c]), *own.violations[c]) for c in own.candidates(at))
        for at, name in enumerate(own.inputs)
    }


def tsv(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_the_metrical_system_equals_the_public_one(metrical, shared):
    assert table(metrical) == table(
        otjax.load(shared / "files/hss/jarosz_TS2000Grammar_secondary.txt")
    )
    own = metrical.tableaux
    ours = {
        (name, own.inputs[own.form_input[f]], own.form_overts[f])
        for at, name in enumerate(metrical.languages)
        for f in metrical.observed_forms(at)
    }
    assert ours == {tuple(row.values()) for row in tsv(shared / "files/metrical/targets.tsv")}


@pytest.mark.needs("praat")
def test_the_metrical_system_equals_what_praat_builds_and_saves(metrical, tmp_path):
    praat.run(f'{praat.METRICS_GRAMMAR}\nSave as text file: "{tmp_path}/m.OTGrammar"')
    assert table(metrical) == table(otjax.load(tmp_path / "m.OTGrammar"))


def test_a_user_adds_a_metrical_constraint():
    own = stress.tableaux(["LH"], {"Feet": lambda parse: len(parse.feet)})
    assert dict(zip(own.outputs, own.violations[:, 0], strict=True)) == {
        "L (H1)": 1,
        "(L1) H": 1,
        "(L1) (H2)": 2,
        "(L2) (H1)": 2,
        "(L1 H)": 1,
        "(L H1)": 1,
    }


def test_stressed_words_make_a_language(metrical):
    own, one = metrical.tableaux, metrical.select(52)
    forms = [own.form_overts[form] for form in one.observed_forms()]
    assert stress.from_overt_forms(forms).fingerprint() == one.fingerprint()
    mixed = stress.from_overt_forms({"L1 H": 2, "[L1H]": 1, "L H1": 0.5})
    seen = {mixed.tableaux.form_overts[f]: mixed.frequencies[0, f] for f in mixed.observed_forms()}
    assert seen == {"L1 H": 3, "L H1": 0.5} and mixed.tableaux.inputs == ("L H",)


@pytest.mark.parametrize("form", ["L L", "L1 L1", "(L1 L)", "1L L", "L1 L3", ""])
def test_a_word_that_no_parse_has_is_refused(form):
    with pytest.raises(otjax.InputError, match="is not an overt form"):
        stress.from_overt_forms(["L1 L", form])


def test_lists_of_parsers_and_models_give_the_runs_of_each_pairing():
    data, learners = stress.from_overt_forms(["L L1 L", "L1 L"]), ["gla", "spo-online"]
    result = otjax.learn(data, learners, model=["maxent"], parser="rip, eip", runs=2, steps=50)
    assert list(result) == ["gla rip", "gla eip", "spo-online"]
    alone = otjax.learn(data, model="maxent", parser="eip", runs=2, steps=50)["gla"].values
    assert (result["gla eip"].values == alone).all() and (result["gla rip"].values != alone).any()


def test_paka_and_finnish_equal_the_public_files(shared):
    paka = otjax.load("paka")
    own = paka.words.tableaux
    ours = {
        (f"L{name}", *own.inputs[own.form_input[f]].split("+"), own.form_overts[f])
        for at, name in enumerate(paka.languages)
        for f in paka.words.observed_forms(at)
    }
    assert ours == {tuple(row.values()) for row in tsv(shared / "files/paka/derived_paka24.tsv")}
    assert table(paka) == table(otjax.load(shared / "files/hss/jarosz_PAKAGrammar.txt"))
    finnish = otjax.load("finnish")
    public = otjax.load(shared / "files/otsoft/hayes_AnttilaFinnishGenitivePlurals.txt")
    assert (finnish.frequencies == public.frequencies).all()
    ((row, column),) = np.argwhere(finnish.tableaux.violations != public.tableaux.violations)
    assert (finnish.tableaux.outputs[row], finnish.constraints[column]) == (
        "ˈka.me.ro.jen",
        "*Lapse",
    )


class IndependentBatch(otjax.BatchSPO):
    """Every clamp has samples of its own, as in Jarosz's program."""

    def step(self, state, corpus, key, clock):
        count = corpus.n_constraints

        def likelihood(clamp):
            own = otjax.likelihood.clamped(state, corpus, jax.random.fold_in(key, clamp))
            return own[:, clamp // count, clamp % count]

        matches = 50 * jax.lax.map(likelihood, jnp.arange(count**2)).T.reshape(-1, count, count)
        joint = (matches + 1e-4) * state.pairwise
        posterior = joint / (joint + joint.swapaxes(1, 2) + jnp.eye(count))
        return otjax.SPO(jnp.tensordot(corpus.weights, posterior, 1)), {}


@pytest.mark.slow
def test_sampling_noise_explains_our_lower_error_on_language_1(metrical):
    """The Suite's summed error is 6 to 8.5 after 10 batch iterations, and ours is lower.

    If that is because clamps that share their coins are less noisy, then independent clamps must
    fall in its range, and so must shared ones with fewer samples. More samples must leave it.
    """

    def error(learner, **options):
        return otjax.learn(metrical.select(1), learner, runs=20, steps=10, **options).runs().error

    assert 6 <= error(IndependentBatch()).mean() <= 8.5
    assert 6 <= error("spo-batch", samples=10).mean() <= 8.5
    assert error("spo-batch", samples=400).mean() < 6


def test_online_error_on_language_1_is_in_the_suite_s_range(metrical):
    runs = otjax.learn(metrical.select(1), "spo-online", steps=100).runs()
    assert 6 <= runs.error.mean() <= 7.5


def test_the_joint_learner_escapes_where_the_batch_learner_stalls(metrical):
    result = otjax.learn(
        metrical.select(1, 52, 108),
        "spo-batch,spo-joint",
        runs=2,
        steps=400,
        stop_when_learned=True,
    )
    batch, joint = result.values()
    assert batch.success.tolist() == [True] * 2 + [False] * 4 and joint.success.all()
    assert (batch.steps[:2] < 400).all() and joint.counts["rankings"].sum() * 10 < batch.counts[
        "rankings"
    ].sum()
    wrong, right = result.inspect(0, "spo-batch", 108), result.inspect(0, "spo-joint", 108)
    assert len(wrong.mistakes) and not len(right.mistakes)
    np.testing.assert_allclose(right.parses.groupby("input")["probability"].sum(), 1, atol=0.01)


def test_the_joint_learner_matches_variation(ilokano):
    assert otjax.learn(ilokano, "spo-joint", runs=4, steps=200)["spo-joint"].error.max() < 0.1


@pytest.mark.parametrize("learner", ["spo-batch", "spo-online", "spo-joint"])
def test_underlying_forms_are_learned_where_they_are_contrastive(learner):
    result = otjax.learn(otjax.load("paka:6"), learner, runs=2, stop_when_learned=True)
    assert result[learner].success.all() and "Lexicon of" in repr(result)
    lexicon = result.inspect().lexicon
    assert [lexicon[name] for name in ("r1", "r2", "r3", "r4", "s3", "s4")] == [
        "pa",
        "pa:",
        "pA",
        "pA:",
        "kA",
        "kA:",
    ]


def test_the_lexicon_stands_still_in_the_phonotactic_phase():
    with pytest.warns(otjax.DataWarning, match="no lexicon is learned"):
        result = otjax.learn(otjax.load("paka:6"), "spo-batch", runs=2, steps=5, phonotactic=5)
    grammar = result.grammar()
    assert (grammar.lexicon.probabilities == 0.5).all() and np.abs(grammar.pairwise - 0.5)[
        0, 1:
    ].max() > 0.01


def test_the_suite_s_lexicon_files_are_learned_from(shared):
    folder = shared / "files/hss"
    data = otjax.load(
        folder / "jarosz_PAKAGrammar.txt",
        folder / "jarosz_PAKA_Dist4.txt",
        lexicon=folder / "jarosz_PAKA_URDist.txt",
    )
    assert otjax.learn(data, "spo-batch", runs=2, stop_when_learned=True)["spo-batch"].success.all()


def test_part_of_paka_still_leaves_its_underlying_forms_open():
    whole = otjax.load("paka:6")
    words = whole.only(["paka", "pAka"]).without(constraints="WSP").words
    assert words.morphology.words == [("r1", "s1"), ("r3", "s1")] and len(words.constraints) == 5
    assert words.structure.tableaux.inputs == whole.words.structure.tableaux.inputs[:16] * 2
