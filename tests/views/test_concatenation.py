import base64
import io
import math
import zipfile
from urllib.parse import quote

import numpy as np
import pytest

from iglass.views.kit.text import plain
from iglass.views.pages.concatenation import zone
from iglass.views.pages.concatenation.lab import BETA, Run
from iglass.views.runtime.computation import Computation, finished
from iglass.views.runtime.state import State
from iglass.views.runtime.visitor import Visitor
from iglass_core.concatenation.patterns import caterpillar
from iglass_core.concatenation.ranking import rank_topologies
from iglass_core.concatenation.topologies import topologies

SHOWS = ("ranking", "zone", "recovery", "why", "genes")
APES = "(((Homo:1,Pan:1):2,Gorilla:3):2,((Pongo:1,'Hylobates lar':1):2,Macaca:3):2);"


def at(query):
    return State.at(f"view=concatenation&{query}")


def scene(query):
    return finished(at(query)).scene


def figure(shown, name):
    return next(figure for figure in shown.figures if figure.name == name)


def visit(query):
    visitor = Visitor()
    visitor.reply({"open": f"view=concatenation&{query}"})
    return visitor


def cherries(tree):
    """The pairs of names whose branches meet in the computation."""
    words = tree.layers[-1]
    solid = tree.layers[0].columns
    hubs = {}
    for name, x, y in zip(words.tips, words.columns["x"], words.columns["y"], strict=True):
        branch = np.flatnonzero((solid["x0"] == x) & (solid["y0"] == y)).item()
        hubs.setdefault((solid["x1"][branch], solid["y1"][branch]), []).append(name)
    return {"".join(sorted(names)) for names in hubs.values() if len(names) == 2}


@pytest.mark.parametrize(("beta", "rank"), [(0.001, 16), (0.01, 10), (0.03, 2), (1, 1)])
def test_the_true_trees_rank(beta, rank):
    shown = scene(f"beta={beta}&theta=0.01")
    assert shown.facts["likelihood_rank"].value == rank
    assert shown.sentence.startswith("The true one" if rank == 1 else "A wrong one")
    assert cherries(figure(shown, "true")) == {"AB", "EF"}
    assert cherries(figure(shown, "winner")) == ({"AB", "EF"} if rank == 1 else {"AB", "CD", "EF"})
    assert len(figure(shown, "winner").layers[1]) == (rank > 1)
    ranked = figure(shown, "likelihood").layers
    assert [(len(layer), layer.color) for layer in ranked[1:3]] == [(90, "exact"), (15, "approximate")]


def test_a_click_draws_that_tree():
    visitor = visit("beta=0.02")
    rows = rank_topologies(caterpillar(0.02), 0.01)
    for place in (1, 40, 105):
        visitor.reply({"click": "likelihood", "x": place + 0.3, "y": 0})
        drawn = figure(finished(visitor.state).scene, "picked")
        assert drawn.alt.startswith(rows[place - 1].newick)
        sides = [{"ABCDEF"[taxon] for taxon in side} for side in topologies()[rows[place - 1].index].branches()]
        pairs = [side if len(side) < 3 else set("ABCDEF") - side for side in sides if len(side) in (2, 4)]
        assert cherries(drawn) == {"".join(sorted(pair)) for pair in pairs}


def test_a_tie_is_not_called_a_win():
    shown = scene("beta=0&states=infinite")
    assert (shown.facts["tied"].value, shown.facts["parsimony_rank"].value) == (15, 16)
    assert "likelihood_rank" not in shown.facts
    assert "cannot choose" in scene("beta=10&theta=10").sentence


@pytest.mark.parametrize("show", SHOWS)
@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("((A:1,B:1):1,C:2);", "exactly 6 species, and this one has 3"),
        (APES[:-2], "cannot read"),
        (APES.replace("Homo:1", "Homo:2"), "not level"),
        (APES.replace("Pan", "Homo"), "'Homo' 2 times"),
        (APES.replace("):2)", "):2e7)").replace("3):2,", "3):2e7,"), "in coalescent units"),
    ],
)
def test_a_bad_tree_is_explained(show, tree, cause):
    assert cause in Computation(at(f"show={show}&tree={quote(tree)}")).advance(0).problem


@pytest.mark.parametrize("show", SHOWS)
@pytest.mark.parametrize("tree", [APES, "(((((A:0,B:0):0,C:0):0,D:0):0,E:0):0,F:0);"])
@pytest.mark.parametrize("scale", [0, 1, 100])
def test_a_typed_tree_at_any_scale(show, tree, scale):
    computation = Computation(at(f"show={show}&scale={scale}&tree={quote(tree)}")).advance(0).advance(0)
    assert not computation.problem
    assert BETA not in computation.settings.read
    assert "{" not in plain(computation.scene.sentence, computation.scene.facts)


def test_a_typed_caterpillar_is_the_caterpillar():
    typed = scene(f"scale=0.5&tree={quote(caterpillar(0.04).newick())}")
    assert typed.facts["lead"].value == pytest.approx(scene("beta=0.02").facts["lead"].value, rel=1e-7)


@pytest.mark.parametrize(("theta", "edge"), [(0.001, 0.0621), (0.01, 0.0610), (0.1, 0.0513), (1, 0.0051)])
def test_parsimonys_edge(theta, edge):
    assert scene(f"show=anomaly&theta={theta}").facts["parsimony_edge"].value == pytest.approx(edge, abs=5e-5)


def test_the_shading_agrees_with_the_ranking_between_the_cells():
    visitor = visit("show=zone&theta=0.02")
    shown = finished(visitor.state).scene
    rng = np.random.default_rng(1)
    for beta, theta in zip(10 ** rng.uniform(-2.9, -0.5, 25), 10 ** rng.uniform(-3.9, 0.5, 25), strict=True):
        true = next(row for row in rank_topologies(caterpillar(beta), theta) if row.is_true)
        for method, rank in (("likelihood", true.likelihood_rank), ("parsimony", true.parsimony_rank)):
            x, y = (column.reshape(-1, 5) for column in figure(shown, method).layers[1].columns.values())
            assert ((x[:, 0] < beta) & (beta < x[:, 1]) & (y[:, 0] < theta) & (theta < y[:, 2])).any() == (rank > 1)
    edge = shown.facts["likelihood_edge"].value
    ranks = [scene(f"theta=0.02&beta={edge * side}").facts["likelihood_rank"].value for side in (0.98, 1.02)]
    assert ranks == [2, 1]
    reply = visitor.reply({"click": "parsimony", "x": 0.3012, "y": 0.00123})
    assert reply["progress"] is None, "the finished map is kept"
    assert {"beta=0.3", "theta=0.0012"} <= set(visitor.state.address().split("&"))
    assert "finds the true tree" in reply["regions"]["sentence"]


def test_with_infinite_alleles_the_zone_ends_at_theta_one():
    assert zone.parsimony_edge(caterpillar(1.0), "beta", 0.9, None) > 0
    assert math.isnan(zone.parsimony_edge(caterpillar(1.0), "beta", 1.1, None))


def test_a_run_is_taken_up_where_it_stood():
    run = Run(iter(range(5)))
    first = iter(run)
    assert [next(first), next(first)] == [0, 1]
    assert list(run) == [1, 2, 3, 4]
    assert list(first) == list(run) == [4]


@pytest.mark.parametrize(("beta", "concatenated"), [(0.01, 0), (0.5, 100)])
def test_more_genes(beta, concatenated):
    shown = scene(f"show=recovery&beta={beta}&L=10000&replicates=10")
    assert [shown.facts[name].value for name in ("likelihood", "parsimony", "glass")] == [concatenated] * 2 + [100]
    assert shown.figures[0].layers[-1].columns["y"].tolist() == [concatenated / 100] * 2


def test_the_proof_in_numbers():
    shown = scene("show=why&beta=1&theta=0.01&L=100&replicates=10")
    assert shown.facts["paper_genes"].value == math.ceil(math.log(2 * 4**6 / 0.05) / (2 * 0.01**4))
    assert shown.facts["needed"].value <= 100 < shown.facts["demanded"].value
    bounds = figure(shown, "bounds").layers
    lower, upper = np.split(np.delete(bounds[1].columns["y"], len(bounds[1]) // 2), 2)
    assert not (lower > bounds[2].columns["y0"]).any()
    assert (bounds[2].columns["y1"] < upper).all()
    assert (np.diff(lower[:5] / upper[:5]) < 0).all(), "the bounds close in as θ shrinks"


@pytest.mark.parametrize(("y", "likelier"), [(0.32, 1), (0.33, 0)])
def test_the_anomaly_boundary(y, likelier):
    shown = scene(f"show=anomaly&x=0.1&y={y}")
    assert shown.facts["likelier"].value == likelier
    assert sum(layer.columns["x1"].sum() for layer in figure(shown, "chances").layers[:3]) == pytest.approx(1)


def test_the_shares_of_gene_trees():
    assert scene("show=genes&beta=0.05").facts["deepest"].value == pytest.approx(100 * math.exp(-20 * 0.05), abs=2.5)
    assert scene("show=genes&beta=0").facts["matching"].value == pytest.approx(100 / 105, abs=0.5)
    long = scene("show=genes&beta=10")
    assert long.facts["matching"].value > 99.9
    assert all(gene.title.endswith("the true tree") and not len(gene.layers[-1]) for gene in long.figures)


def test_the_alignment_downloads():
    reply = visit(f"show=recovery&L=3&sites=40&states=20&tree={quote(APES)}").reply({"press": "alignment"})
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(reply["download"]["content"])))
    lines = archive.read("alignment.fasta").decode().split()
    assert lines[::2] == [">Gorilla", ">Homo", ">Hylobates_lar", ">Macaca", ">Pan", ">Pongo"]
    assert {len(line) for line in lines[1::2]} == {120}
    assert archive.read("partitions.txt").decode().splitlines()[-1] == "Poisson, gene3 = 81-120"


@pytest.mark.parametrize(("query", "cause"), [("states=infinite", "alphabet"), ("sites=1000", "Lower L to 2,000")])
def test_an_alignment_that_cannot_be_made_is_refused(query, cause):
    reply = visit(f"show=recovery&{query}").reply({"press": "alignment"})
    assert "download" not in reply
    assert cause in reply["regions"]["notices"]
