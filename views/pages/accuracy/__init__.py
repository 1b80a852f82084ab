"""How close the methods come to a known species tree."""

from . import coverage, errors, ratios, topology

QUESTIONS = tuple(module.QUESTION for module in (errors, ratios, topology, coverage))
