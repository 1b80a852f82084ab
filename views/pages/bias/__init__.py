"""How wrong GLASS is, whether iGLASS helps, and what to sequence next."""

from . import consistency, distributions, planner, regimes, sequences

QUESTIONS = tuple(module.QUESTION for module in (distributions, regimes, consistency, planner, sequences))
