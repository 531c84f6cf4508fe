"""Learners, the parts that they are made of, and the published algorithms as presets."""

from otjax.learners.base import Clock, Learner
from otjax.learners.error_driven import ErrorDriven, State, Trial
from otjax.learners.joint import JointSPO
from otjax.learners.orders import InOrder
from otjax.learners.parsers import EIP, RIP, RRIP, Attempt, Parse
from otjax.learners.reward import BatchSPO, OnlineSPO, RewardLearner
from otjax.learners.rules import CEDRA, EDCD, GLA, MINGLA, Reranking, perceptron
from otjax.learners.schedules import current
from otjax.learners.training import Trained, train

PRESETS: dict[str, Learner] = {
    learner.name: learner
    for learner in (
        ErrorDriven(GLA, name="gla"),
        ErrorDriven(MINGLA, name="mingla"),
        ErrorDriven(EDCD, name="edcd"),
        ErrorDriven(CEDRA, name="cedra"),
        BatchSPO(),
        OnlineSPO(),
        JointSPO(),
    )
}
"""The learners that `learn` knows by name."""

__all__ = [
    "CEDRA", "EDCD", "EIP", "GLA", "MINGLA", "PRESETS", "RIP", "RRIP", "Attempt", "BatchSPO",
    "Clock", "ErrorDriven", "InOrder", "JointSPO", "Learner", "OnlineSPO", "Parse", "Reranking",
    "RewardLearner", "State", "Trained", "Trial", "current", "perceptron", "train",
]  # fmt: skip
