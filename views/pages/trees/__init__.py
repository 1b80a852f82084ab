"""From a visitor's own gene trees to a dated species tree."""

from ...controls import Settings
from ...scene import Question, Scene


def draw(settings: Settings) -> Scene:
    return Scene("No gene trees have been given.")


QUESTIONS = (Question("dates", "Dates", "When did the species split?", draw, "trees"),)
