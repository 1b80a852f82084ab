"""The controls that give the data and the options of `iglass infer`."""

from iglass_core._support.checks import InputError
from iglass_core.inference.methods import CLUSTERED
from iglass_core.reading import Upload as File

from ...kit.controls import Choice, Count, Settings, Switch, Text, Upload
from ...shapes.dated_tree import METHOD_NAMES
from . import examples

#: The most text, once any gzip has expanded.
MAX_BYTES = 200_000_000

FILES = Upload("files", "Gene trees", hint="Newick, NEXUS; 100 MB", limit=100 * 2**20, files=10_000)
PASTED = Text("pasted", "Or paste them", hint="then click outside", limit=2_000_000, rows=2, private=True)


def has_own(settings: Settings) -> bool:
    """Whether the visitor has given gene trees, which then take the example's place."""
    return bool(settings[FILES] or settings[PASTED].strip())


EXAMPLE = Choice("example", "Example", "sound", examples.NAMES, when=lambda settings: not has_own(settings))
MAP = Upload("map", "Species map", hint="optional", limit=5 * 2**20)
PASTED_MAP = Text("pasted_map", "Species map, pasted", limit=500_000, rows=2, private=True, more=True)
SPLIT = Text("split", "Split labels at", hint="in place of a map", limit=10, rows=1, more=True)
TABLE = Upload("loci", "Locus table", hint="rates and inheritance", limit=5 * 2**20, more=True)
PASTED_TABLE = Text("pasted_loci", "Locus table, pasted", limit=500_000, rows=2, private=True, more=True)
EACH_TREE = Choice(
    "each_tree",
    "Each tree is",
    "auto",
    {"auto": "as its name says", "locus": "a locus", "sample": "a posterior sample"},
    more=True,
)
NON_CLOCK = Switch("non_clock", "No clock", hint="use half path lengths", more=True)
KNOWN_THETA = Switch("known_theta", "θ is known", hint="from its slider", more=True)
METHOD = Choice("method", "Method", "auto", {"auto": "automatic", **METHOD_NAMES})
CLUSTERING = Choice(
    "clustering",
    "Clustering",
    "single",
    {
        "single": "single linkage",
        "complete": "complete linkage",
        "upgma": "UPGMA",
        "wpgma": "WPGMA",
        "nj": "neighbour joining",
    },
    when=lambda settings: settings[METHOD] in CLUSTERED,
)
NODE = Count("node", "Look at split", 0, 0, 5000, hint="0: the one most corrected", more=True)
INPUTS = (EXAMPLE, FILES, PASTED, MAP, METHOD, CLUSTERING)
OPTIONS = (KNOWN_THETA, NON_CLOCK, SPLIT, PASTED_MAP, TABLE, PASTED_TABLE, EACH_TREE)


def tree_files(settings: Settings) -> tuple[File, ...]:
    """The dropped files and the pasted text together, or else the example."""
    if not has_own(settings):
        return (File("the example", examples.newick(settings[EXAMPLE])),)
    pasted = [File("pasted text", settings[PASTED])] if settings[PASTED].strip() else []
    return (*(File(*file) for file in settings[FILES]), *pasted)


def side_file(settings: Settings, dropped: Upload, pasted: Text) -> File | None:
    """The species map or the locus table, if one was given."""
    what = dropped.label.lower()
    if not settings[pasted].strip():
        return File(*settings[dropped][0]) if settings[dropped] else None
    if settings[dropped]:
        raise InputError(f"a {what} was both dropped and pasted. Remove one of them.")
    return File(f"the pasted {what}", settings[pasted])
