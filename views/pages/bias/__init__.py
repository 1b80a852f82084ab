"""How wrong GLASS is, whether iGLASS helps, what to sequence next, and what happens when the model is wrong."""

from . import consistency, distributions, flow, planner, rates, regimes, sequences

QUESTIONS = tuple(module.QUESTION for module in (distributions, regimes, consistency, planner, sequences, flow, rates))
