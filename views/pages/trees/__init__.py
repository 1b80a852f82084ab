"""From a visitor's own gene trees to a dated species tree."""

from . import dates, evidence

QUESTIONS = (dates.QUESTION, evidence.QUESTION)
