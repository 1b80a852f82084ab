"""What a file's name says about the program that wrote it: which locus it belongs to, and what its trees are."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath


class Holds(Enum):
    """What the trees of one file are."""

    LOCI = "one tree per locus"
    CHAIN = "a Markov chain, with its burn-in"
    POSTERIOR = "a posterior whose burn-in the program has left out"
    BOOTSTRAP = "bootstrap replicates of one locus"
    SEARCHES = "the trees of several searches on one locus"


_RUN = r"(?P<run>[._-]run[._-]?\d+)?"
_NAMES = (
    ("BPP", r".*\.gtree\.L(?P<locus>\d{1,9})", Holds.POSTERIOR),
    ("IQ-TREE", r"(?P<locus>.+)\.(ufboot|boottrees)", Holds.BOOTSTRAP),
    ("IQ-TREE", r"(?P<locus>.+)\.(treefile|contree|bionj)", Holds.LOCI),
    ("RAxML-NG", r"(?P<locus>.+)\.raxml\.bootstraps", Holds.BOOTSTRAP),
    ("RAxML-NG", r"(?P<locus>.+)\.raxml\.(mlTrees|startTree)", Holds.SEARCHES),
    ("RAxML-NG", r"(?P<locus>.+)\.raxml\.(bestTree|support)\w*", Holds.LOCI),
    ("RAxML", r"RAxML_bootstrap\.(?P<locus>.+)", Holds.BOOTSTRAP),
    ("RAxML", r"RAxML_(bestTree|bipartitions|bipartitionsBranchLabels|result)\.(?P<locus>.+)", Holds.LOCI),
    ("MrBayes", r"(?P<locus>.+?)(\.nex|\.nexus)?(?P<run>\.run\d+)?\.t", Holds.LOCI),  # its trees' names show the chain
    ("MrBayes", r"(?P<locus>.+?)(\.nex|\.nexus)?\.con\.tre", Holds.LOCI),
    ("PhyloBayes", rf"(?P<locus>.+?){_RUN}\.treelist", Holds.CHAIN),
)
_EXTENSION = r"(?P<extension>\.[A-Za-z]\w*)?"


@dataclass(frozen=True)
class Origin:
    """Where a file of trees comes from."""

    program: str  # empty if the name does not tell
    locus: str  # the name of its locus, if it holds just one
    analysis: tuple[str, ...]  # equal for all the files that one analysis writes
    holds: Holds
    run: bool  # whether the name numbers one of several runs


def origin_of(file: str, chain: bool = False) -> Origin:
    """What the name of `file` says. `chain` is true if its content has shown it to be a Markov chain.

    >>> origin_of("RAxML_bestTree.cytb").locus, origin_of("cytb_run_2.trees", chain=True).locus
    ('cytb', 'cytb')
    """
    path = PurePath(file.removesuffix(".gz"))
    for program, pattern, holds in _NAMES:
        if match := re.fullmatch(pattern, path.name):
            analysis = str(path.parent), program, path.name if program == "BPP" else match["locus"]
            holds = Holds.CHAIN if chain else holds
            return Origin(program, match["locus"], analysis, holds, bool(match.groupdict().get("run")))
    match = re.fullmatch(f"(?P<locus>.*?){_RUN if chain else ''}{_EXTENSION}", path.name, re.DOTALL)
    assert match  # the pattern matches any text
    locus = match["locus"] or file
    analysis = str(path.parent), match["extension"] or "", locus
    return Origin("", locus, analysis, Holds.CHAIN if chain else Holds.LOCI, bool(match.groupdict().get("run")))
