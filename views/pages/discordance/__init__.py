"""Gene trees against their species tree: three species, introgression, and any tree of up to six."""

from . import any_tree, introgression, three

QUESTIONS = tuple(module.QUESTION for module in (three, introgression, any_tree))
