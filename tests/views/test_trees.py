"""The trees view shows what `infer` finds, and keeps a visitor's data to that visitor."""

import base64
import gzip
import json
import threading
from xml.etree import ElementTree

import dendropy
import numpy as np
import pytest

from iglass.views.export.image import picture
from iglass.views.kit.controls import Settings
from iglass.views.kit.text import plain
from iglass.views.pages.trees import examples, inputs, jobs
from iglass.views.runtime.computation import finished
from iglass.views.runtime.state import State
from iglass.views.runtime.visitor import Visitor
from iglass.views.shapes import dated_tree
from iglass_core._support.cache import cached
from iglass_core.inference import infer
from iglass_core.reading import parse_gene_trees

THREE = "((A:1,B:1):2,C:3);((A:1.5,B:1.5):2.5,C:4);(A:5,C:5);((A:2.5,B:2.5):1,C:3.5);"
INDIVIDUALS = "((A_1:1,A_2:1):2,(B_1:2,B_2:2):1);((A_1:2,A_2:2):2,(B_1:1,B_2:1):3);"
ODD = ["<img src=x onerror=alert(1)>", "$$x$$", "=1+1", "{time}", "long " * 40 + "name"]


def scene_of(text=None, address="", **values):
    state = State.at(f"view=trees&{address}")
    state.values |= {getattr(inputs, name): value for name, value in {"PASTED": text or "", **values}.items()}
    return finished(state).scene


def ladder(labels, scale=1.0):
    tree = f"'{labels[0]}'"
    for k, label in enumerate(labels[1:], 1):
        tree = f"({tree}:{scale},'{label}':{k * scale})"
    return tree + ";"


def table(scene, name):
    return next(table for table in scene.tables if table.name == name)


def layer(figure, label):
    return next(layer for layer in figure.layers if layer.label == label)


def words(scene):
    return plain(scene.sentence, scene.facts)


def send(visitor, message):
    reply = visitor.reply(message)
    while reply["progress"] is not None:
        reply = visitor.reply({"more": True})
    return reply


def visit(text):
    visitor = Visitor()
    send(visitor, {"open": "view=trees"})
    piece = ["mine.nwk.gz", base64.b64encode(gzip.compress(text.encode())).decode(), True]
    return visitor, send(visitor, {"upload": "files", "pieces": [piece], "first": True, "last": True})


def download(visitor, key):
    return base64.b64decode(visitor.reply({"press": key})["download"]["content"]).decode("utf-8-sig")


def test_a_split_by_hand():
    """With one lineage a species, the correction is the coalescent unit over the number of loci."""
    scene = scene_of(THREE, "known_theta=1&theta=0.6&node=1")
    values = {name: fact.value for name, fact in scene.facts.items() if not isinstance(fact, str)}
    expected = {"glass": 1, "time": 0.9, "tau": 3, "shift": 0.5, "loci": 4, "species": 3, "missing": 100 / 12}
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert scene.facts["locus"] == "1"
    assert layer(scene.figures[1], "locus").columns["x"].tolist() == [1, 1.5, 2.5]
    assert {control.key: value for control, value in scene.actions[0].changes.items()} == {
        "tau": 3,
        "glass": 3.333,
        "theta": 0.6,
        "L": 3,
        "n_a": 1,
        "n_b": 1,
    }


def test_what_is_sent_to_the_sliders_is_within_their_ranges():
    tips = ",".join(f"'{k}^A':1" for k in range(150))
    scene = scene_of(f"(({tips}):1,B:2);(({tips}):2,B:3);", "known_theta=1&theta=0.001")
    assert [*scene.actions[0].changes.values()] == [10, 100, 0.001, 2, 100, 1]


@pytest.mark.parametrize(
    ("address", "options"),
    [
        ("", {}),
        ("method=mean", {"method": "mean"}),
        ("method=approximate&clustering=upgma", {"method": "approximate", "clustering": "upgma"}),
        ("known_theta=1&theta=0.02&non_clock=1", {"theta": 0.02, "non_clock": True}),
    ],
)
def test_the_drawn_trees_are_those_of_infer(address, options):
    result = infer(parse_gene_trees(examples.newick("sound")), **options)
    figure = scene_of(address=address).figures[0]
    for label, tree in ((dated_tree.METHOD_NAMES[result.method], result.tree), ("GLASS", result.glass_tree)):
        assert set(layer(figure, label).columns["x1"]) == set(tree.times) - {None}
    assert set(layer(figure, "true tree").columns["x1"].round(9)) == {0.0015, 0.00275, 0.004, 0.0055, 0.008}
    bars = layer(figure, "95% interval").columns
    assert list(zip(bars["x0"], bars["x1"], strict=True)) == [node.interval for node in result.nodes if node.interval]


@pytest.mark.parametrize(
    ("example", "method", "failing"),
    [
        ("sound", "node-wise", ""),
        ("stray", "node-wise", ""),
        ("estimated", "mean", "zeros"),
        ("rates", "mean", "rates"),
    ],
)
def test_each_example_shows_its_point(example, method, failing):
    facts = scene_of(address=f"example={example}").facts
    assert facts["method"].startswith(method)
    assert facts["low"].value < facts["true"].value < facts["high"].value
    assert (facts["outliers"] == "locus 37") == (example == "stray")
    if example != "sound":
        assert facts["glass"].value < 0.85 * facts["true"].value
    titles = {figure.name: figure.title for figure in scene_of(address=f"example={example}&show=evidence").figures}
    assert titles[failing].endswith("No.") if failing else all(title.endswith("Yes.") for title in titles.values())


def test_a_refusal_comes_with_what_was_read_and_its_fix():
    uneven = "((A:1,B:2):2,C:3);((A:1,B:2):3,C:4);"
    scene = scene_of(uneven)
    assert words(scene).startswith("Read 2 loci of 3 individuals in 3 species, but")
    assert "not level" in words(scene)
    assert [row[0] for row in table(scene, "species").rows] == ["A", "B", "C"]
    assert scene.actions[0].changes == {inputs.NON_CLOCK: True}
    assert "half path" in scene_of(uneven, "non_clock=1").figures[0].title
    assert words(scene_of(THREE, PASTED_MAP="A x\nB y")).startswith("Read 4 loci of 3 individuals, but")


def test_every_way_to_name_the_species():
    assert scene_of(INDIVIDUALS).actions[0].changes == {inputs.SPLIT: "_"}
    pairs = "A_1,A\nA_2,A\nB_1,B\nB_2,B"
    for given in ({"SPLIT": "_"}, {"PASTED_MAP": pairs}, {"MAP": (("map.csv", pairs.encode()),)}):
        facts = scene_of(INDIVIDUALS, **given).facts
        assert (facts["species"].value, facts["glass"].value) == (2, 3)
    with pytest.raises(ValueError, match="both dropped and pasted"):
        scene_of(INDIVIDUALS, PASTED_MAP=pairs, MAP=(("map.csv", pairs.encode()),))


def test_files_and_pasted_text_are_read_together_with_the_locus_table():
    scene = scene_of("(A:4,B:4);", FILES=(("cytb.tre", b"(A:6,B:6);"),), PASTED_TABLE="locus,rate\ncytb,3")
    assert (scene.facts["loci"].value, scene.facts["glass"].value, scene.facts["locus"]) == (2, 2, "cytb")
    assert scene_of(THREE.replace("(A:5,C:5);", ""), "each_tree=sample").facts["loci"].value == 1


def test_a_click_chooses_the_nearest_split():
    visitor, _ = visit(THREE)
    for x, y, node in ((1, 0.5, 1), (3, 1.2, 2)):
        assert f"node={node}" in send(visitor, {"click": "tree", "x": x, "y": y})["page"]["address"]


def test_downloads_hold_the_result():
    visitor, _ = visit(THREE)
    result = infer(parse_gene_trees(THREE))
    assert download(visitor, "newick") == result.newick + "\n"
    assert json.loads(download(visitor, "json"))["newick"] == result.newick
    assert len(download(visitor, "csv").splitlines()) == 3
    tree = dendropy.Tree.get(data=download(visitor, "nexus"), schema="nexus")
    assert tree.max_distance_from_root() == pytest.approx(result.nodes[-1].time)
    refused, _ = visit("(A:1,B:2);")
    assert "no result to download" in refused.reply({"press": "newick"})["regions"]["notices"]


def test_a_visitors_data_stays_out_of_the_address_and_the_shared_cache():
    visitor, _ = visit(THREE.replace("A", "Secretus"))
    reply = send(visitor, {"set": {"pasted": "(Secretus:7,C:7);", "pasted_map": "Secretus x\nB y\nC z"}})
    assert "5 loci" in reply["regions"]["sentence"]
    assert "Secretus" not in reply["page"]["address"] + repr(cached._kept)
    assert "Secretus" not in json.dumps(send(Visitor(), {"open": reply["page"]["address"]}))


def test_labels_stay_text():
    text = ladder(ODD) + ladder(ODD, 1.3)
    _, reply = visit(text)
    assert not any("<img" in html for html in reply["regions"].values())
    result = infer(parse_gene_trees(text))
    figure = dated_tree.figure(result)
    assert not any(len(tick) > 60 for tick in figure.y.ticks.values())
    svg = ElementTree.fromstring(picture(figure, "svg", [], dated_tree.size(result)))
    assert {ODD[0], "=1+1", "{time}"} <= set(svg.itertext())


@pytest.mark.parametrize("n", [2, 200])
def test_every_species_has_its_own_row_and_room(n):
    labels = [f"s{k}x" for k in range(n)]
    scene = scene_of(ladder(labels), f"node={n // 2}")
    ticks = scene.figures[0].y.ticks
    assert (sorted(ticks), sorted(ticks.values())) == (list(range(n)), sorted(labels))
    assert n / scene.screens <= 35
    assert sum("spread" in row for row in scene.rows) == 5


def test_an_undated_split_is_marked_and_has_no_number():
    scene = scene_of("((A:0,B:0):2,C:2);((A:0,B:0):3,C:3);((A:0.1,B:0.1):3,C:3.1);", "node=1")
    assert "cannot be dated" in words(scene)
    assert layer(scene.figures[0], "undated").columns["x"].tolist() == [0]
    assert table(scene, "splits").rows[0][3] == "undated"
    assert not scene.actions


def test_long_work_shows_progress_and_ends_once_it_is_replaced():
    settings, go, reached = Settings({}), threading.Event(), []

    def work(report):
        report(0.5)
        go.wait(30)
        report(0.6)
        reached.append(True)

    first = jobs.remembered(settings, "job", 1, work)
    assert 0.5 in first
    first.close()
    second = jobs.remembered(settings, "job", 2, lambda report: reached.append(False))
    assert next(second) == 0
    go.set()
    list(second)
    assert reached == [False]


@pytest.mark.parametrize(
    ("trees", "species", "loci", "root"),
    [
        ("gopher.gene*.trees", "gopher.traits.txt", 3, 0.0187),
        ("gopher_last_samples.nwk", "gopher.traits.txt", 3, 0.0189099),
        ("bpp_simulated.trees", "bpp_simulated.imap", 10, 0.020521),
        ("stem_sistrurus.tre", "stem_sistrurus.yaml", 19, 0.008459),
    ],
)
def test_files_of_other_programs(shared, trees, species, loci, root):
    files, names = (
        tuple((p.name, p.read_bytes()) for p in shared.glob(f"samples/public/{k}")) for k in (trees, species)
    )
    scene = scene_of(FILES=files, MAP=names)
    assert scene.facts["loci"].value == loci
    assert np.max(layer(scene.figures[0], "GLASS").columns["x1"]) == pytest.approx(root, rel=3e-3)
