"""Species trees, plain slow routes and an IQ-TREE runner for the concatenation tests and benchmark."""

import itertools
import math
import re
import shutil
import subprocess

import dendropy
import numpy as np
from scipy.stats import chi2

from iglass_core.site_patterns import PATTERNS
from iglass_core.species_tree import SpeciesTree

UNEVEN = SpeciesTree.from_newick(
    "(((pig:0.1,'red deer':0.1)[&size=0.3]:0.2,cow:0.3)[&size=2]:0.1,"
    "(yak:0.25,(elk:0.05,ass:0.05)[&size=4]:0.2)[&size=0.5]:0.15)[&size=1.5];"
)
THREE_CHERRIES = "(((A:0.1,D:0.1):4,(B:0.3,E:0.3):3.8):0.1,(C:0.2,F:0.2):4);"
IQTREE = shutil.which("iqtree2") or shutil.which("iqtree")


def agreement(counts, probabilities):
    """The p-value of Pearson's test, with the rare patterns pooled."""
    expected = probabilities * counts.sum()
    assert not counts[expected == 0].any()
    rare = expected < 5
    seen, expected = (np.append(cells[~rare], cells[rare].sum()) for cells in (counts, expected))
    seen, expected = seen[expected > 0], expected[expected > 0]
    return chi2.sf(((seen - expected) ** 2 / expected).sum(), len(seen) - 1)


def read(newick):
    return dendropy.Tree.get(data=newick, schema="newick", preserve_underscores=True)


def splits(newick):
    """The unrooted tree, as each inner branch's two sides."""
    sides = [frozenset(leaf.taxon.label for leaf in node.leaf_iter()) for node in read(newick).preorder_node_iter()]
    return frozenset(frozenset([side, sides[0] - side]) for side in sides if 1 < len(side) < 5)


def pruning(newick, counts, states):
    """Felsenstein's log-likelihood per site, on a tree with lengths whose sorted names are the patterns' columns."""
    tree, seen = read(newick), np.flatnonzero(counts)
    names = sorted(taxon.label for taxon in tree.taxon_namespace)

    def below(node):
        if node.is_leaf():
            return np.eye(states)[PATTERNS[seen, names.index(node.taxon.label)]]
        return math.prod(below(child) @ change(child.edge_length) for child in node.child_nodes())

    def change(length):
        redrawn = -math.expm1(-length * states / (states - 1))
        return redrawn / states + (1 - redrawn) * np.eye(states)

    return counts[seen] @ np.log(below(tree.seed_node).mean(axis=1)) / counts.sum()


def fewest_changes(newick):
    """Each pattern's parsimony score, by trying every state at every inner node."""
    tree = read(newick)
    tree.deroot()
    inner = list(tree.preorder_internal_node_iter())
    tried = np.array(list(itertools.product(range(6), repeat=len(inner))), dtype=np.int8)

    def state(node):
        return PATTERNS[:, ["ABCDEF".index(node.taxon.label)]] if node.is_leaf() else tried[:, inner.index(node)]

    return sum(state(child) != state(node) for node in inner for child in node.child_nodes()).min(axis=1)


def iqtree(folder, *options):
    """Run IQ-TREE on one thread on `folder`/genes.fasta."""
    command = [IQTREE, "-s", "genes.fasta", "-nt", "1", "-seed", "1", "-redo", "-quiet", "-pre", "out", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def iqtree_scores(folder, model, newicks, *options):
    """IQ-TREE's total log-likelihood of each tree."""
    (folder / "trees.nwk").write_text("\n".join(newicks) + "\n", encoding="utf-8")
    iqtree(folder, "-m", model, "-z", "trees.nwk", "-n", "0", *options)
    return np.array(re.findall(r"lh=(\S+) ", (folder / "out.trees").read_text(encoding="utf-8")), dtype=float)
