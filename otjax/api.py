"""The names that `otjax` offers at its top level."""

from otjax.analysis.factorial import typology
from otjax.datasets import load
from otjax.errors import DataWarning, InputError
from otjax.fitting.comparison import compare, likelihood_ratio
from otjax.fitting.estimation import fit
from otjax.fitting.resampling import cross_validate
from otjax.formats.bias import read_bias
from otjax.grammars import SPO, MaxEnt, NoisyHG, PlackettLuce, StochasticOT
from otjax.learners import BatchSPO, ErrorDriven, Learner, OnlineSPO
from otjax.report.tableaux import draw
from otjax.run.prediction import predict
from otjax.run.result import Result, Runs
from otjax.run.runner import learn
from otjax.run.storage import load_result
from otjax.studies.study import Study, load_study
from otjax.studies.sweeps import sweep
from otjax.tableaux.data import Data
from otjax.tableaux.labelled import Tableaux

__all__ = [
    "SPO", "BatchSPO", "Data", "DataWarning", "ErrorDriven", "InputError", "Learner", "MaxEnt",
    "NoisyHG", "OnlineSPO", "PlackettLuce", "Result", "StochasticOT", "Tableaux", "draw", "learn", "load", "load_result", "predict", "fit", "compare", "likelihood_ratio", "cross_validate", "read_bias", "typology", "Runs", "sweep", "Study", "load_study",
]  # fmt: skip
