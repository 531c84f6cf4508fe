"""Learners, the parts that they are made of, and the published algorithms as presets."""

from otjax.learners.base import Clock, Learner
from otjax.learners.error_driven import ErrorDriven
from otjax.learners.joint import JointSPO
from otjax.learners.parsers import EIP, RIP, RRIP, Parser
from otjax.learners.reward import BatchSPO, OnlineSPO
from otjax.learners.rules import CEDRA, EDCD, GLA, MINGLA, Reranking, perceptron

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

__all__ = [
    "CEDRA", "EDCD", "EIP", "GLA", "MINGLA", "PRESETS", "RIP", "RRIP", "BatchSPO", "Clock",
    "ErrorDriven", "JointSPO", "Learner", "OnlineSPO", "Parser", "Reranking", "perceptron",
]  # fmt: skip
