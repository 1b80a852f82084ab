"""Where toytree puts the nodes of a tree. Trees go to it as numbered nodes, so it never reads a user's label."""

import numpy as np

from iglass_core._support.cache import cached
from iglass_core._support.checks import Floats

#: For each node, its children. Children come before their parents, and the root is last.
Children = tuple[tuple[int, ...], ...]


@cached
def _places(children: Children, layout: str) -> Floats:
    import toytree  # takes a second, and only some views draw trees

    nodes = [toytree.Node(name=str(index), dist=1.0) for index in range(len(children))]
    for node, below in zip(nodes, children, strict=True):
        for child in below:
            node._add_child(nodes[child])
    tree = toytree.ToyTree(nodes[-1])
    _, _, mark = tree.draw(layout=layout, tip_labels=False)
    return np.array(mark.ntable[[node.idx for node in nodes]], dtype=np.float64)


def unrooted(children: Children) -> Floats:
    """The (x, y) of each node, with equal branches spread evenly. Give the root three children."""
    return _places(children, "unrooted")


def rows(children: Children) -> Floats:
    """Each node's place across a rooted tree: the tips are at 0, 1, 2 … in the order of the children."""
    return _places(children, "r")[:, 1]


def branches(children: Children) -> tuple[list[int], list[int]]:
    """The lower node and the upper node of each branch."""
    pairs = [(child, node) for node, below in enumerate(children) for child in below]
    return [child for child, _ in pairs], [node for _, node in pairs]
