"""What is simulated: the controls, and the ceilings on the work."""

from dataclasses import dataclass

from iglass_core._support.checks import InputError
from iglass_core.accuracy import PAPER_TREES
from iglass_core.simulate.gene_trees import simulate_gene_trees
from iglass_core.species_tree import SpeciesTree

from ...kit.controls import Changes, Choice, Count, Download, Settings, Text
from ...kit.sliders import LOCI, N_A, RESEED, SEED, whole_stops
from ...kit.text import counted

MAX_SPECIES = 25
MAX_TIPS_A_LOCUS = 200
MAX_TIPS_A_SET = 20_000
MAX_TIPS_A_POINT = 40_000_000
GRIDS = {"loci": (1, 2, 5, 10, 20, 50, 100), "lineages": (1, 2, 3, 5, 10, 20)}

TREE = Choice(
    "tree",
    "Species tree",
    "anomalous",
    {"anomalous": "the paper's, anomalous", "relaxed": "the paper's, relaxed", "typed": "my own"},
)
TYPED = Text(
    "newick",
    "Newick",
    "((A:0.5,B:0.5)[&size=0.3]:0.5,(C:0.8[&size=2],D:0.8):0.2)[&size=3];",
    hint="coalescent units; a size is 1 unless given",
    limit=4000,
    rows=4,
    when=lambda settings: settings[TREE] == "typed",
)
AGAINST = Choice("against", "Against", "loci", {"loci": "loci", "lineages": "lineages a species"})
SETS = Count("sets", "Data sets", 1000, 20, 50_000, whole_stops(20, 50_000), hint="a point")
NODE = Count("node", "Node", 0, 0, MAX_SPECIES - 1, hint="0: the mean of all")
DEFAULTS: Changes = {LOCI: 20, N_A: 3}


@dataclass(frozen=True)
class Point:
    """`sets` data sets, each of `loci` gene trees with `lineages` from every species."""

    tree: SpeciesTree
    loci: int
    lineages: int
    sets: int
    seed: int

    @property
    def words(self) -> str:
        return f"{counted(self.loci, 'locus', 'loci')} and {counted(self.lineages, 'lineage')} a species"


@dataclass(frozen=True)
class Design:
    """The `points` along the axis `against`. `here` is the one at the sliders, or as near as the ceilings allow."""

    against: str
    points: tuple[Point, ...]
    here: Point

    @classmethod
    def of(cls, settings: Settings) -> "Design":
        tree = SpeciesTree.from_newick(PAPER_TREES.get(settings[TREE]) or settings[TYPED])
        n, against, sets, seed = len(tree.names), settings[AGAINST], settings[SETS], settings[SEED]
        if n > MAX_SPECIES:
            raise InputError(
                f"The tree has {n} species, and this page takes {MAX_SPECIES}. For more, call iglass_core.accuracy."
            )

        def point(loci: int, lineages: int) -> Point:
            return Point(tree, loci, lineages, min(sets, MAX_TIPS_A_POINT // (loci * lineages * n)), seed)

        lineages = min(settings[N_A], MAX_TIPS_A_LOCUS // n)
        samples = {lineages, *(x for x in GRIDS["lineages"] if against == "lineages" and n * x <= MAX_TIPS_A_LOCUS)}
        loci = min(settings[LOCI], MAX_TIPS_A_SET // (n * max(samples)))
        sizes = {loci, *(GRIDS["loci"] if against == "loci" else ())}
        return cls(against, tuple(point(x, k) for x in sorted(sizes) for k in sorted(samples)), point(loci, lineages))

    def x(self, point: Point) -> int:
        """The point's place on the axis."""
        return point.loci if self.against == "loci" else point.lineages


def _gene_trees(settings: Settings) -> tuple[str, bytes]:
    here = Design.of(settings).here
    trees = simulate_gene_trees(here.tree, here.lineages, here.loci, here.seed).gene_trees()
    name = f"iglass-simulated-L{here.loci}-n{here.lineages}-seed{here.seed}.nwk"
    return name, "".join(f"{tree}\n" for tree in trees.newicks()).encode()


GENE_TREES = Download(
    "gene_trees", "Download gene trees", _gene_trees, hint="One data set at the sliders, as Newick in coalescent units"
)
CONTROLS = (TREE, TYPED, AGAINST, SETS, SEED, RESEED, GENE_TREES)
