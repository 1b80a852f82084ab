"""The coalescent in one population: where it comes from, the trees that it makes, and the mutations on them."""

from . import mutations, shape, spectrum, wright_fisher

QUESTIONS = tuple(module.QUESTION for module in (wright_fisher, shape, mutations, spectrum))
