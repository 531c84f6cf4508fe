"""The names that `otjax` offers at its top level."""

from otjax.datasets import load
from otjax.errors import DataWarning, InputError
from otjax.grammars import SPO, MaxEnt, NoisyHG, PlackettLuce, StochasticOT
from otjax.learners import BatchSPO, ErrorDriven, Learner, OnlineSPO
from otjax.report.tableaux import draw
from otjax.run.prediction import predict
from otjax.run.result import Result
from otjax.run.runner import learn
from otjax.run.storage import load_result
from otjax.studies.study import Study, load_study
from otjax.studies.sweeps import sweep
from otjax.tableaux.data import Data
from otjax.tableaux.labelled import Tableaux

__all__ = [
    "SPO", "BatchSPO", "Data", "DataWarning", "ErrorDriven", "InputError", "Learner", "MaxEnt",
    "NoisyHG", "OnlineSPO", "PlackettLuce", "Result", "StochasticOT", "Tableaux", "draw", "learn", "load", "load_result", "predict", "sweep", "Study", "load_study",
]  # fmt: skip
