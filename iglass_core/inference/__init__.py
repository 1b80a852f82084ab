"""From gene trees to a dated species tree."""

from .clustering import CLUSTERINGS
from .methods import METHODS
from .pipeline import infer
from .result import Check, Inference, Node, Tree

__all__ = ["CLUSTERINGS", "METHODS", "Check", "Inference", "Node", "Tree", "infer"]
