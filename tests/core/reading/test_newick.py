"""The parser against DendroPy, on seeded random trees written in many ways."""

import itertools
import random

import dendropy
import numpy as np
import pytest

from iglass_core.reading import gene_trees, newick, parse_gene_trees

LABELS = ["a{}", "x_y{}", "{}", "'sp. {}'", "'it''s ({})'", "'a,b;[{}]:'", "é{}", "a{}^A", "a-b.{}/c"]
COMMENTS = ["", "", "", " ", "\n", "[87]", "[&h={0.1,0.2},r='x']", "[a;(b)[nested]]", "[it's]"]


def random_tree(rng):
    def noise():
        return rng.choice(COMMENTS)

    def length():
        return rng.choice(["{:.6f}", "{:e}", "{:.3E}", "{!r}", "0"]).format(rng.expovariate(1))

    nodes = [rng.choice(LABELS).format(i) for i in range(rng.randint(2, 12))]
    while len(nodes) > 1:
        rng.shuffle(nodes)
        size = rng.choice([1, 2, 2, 2, 3, 4])
        inner = ",".join(f"{noise()} {node}{noise()}:{noise()}{length()}{noise()}" for node in nodes[:size])
        nodes[:size] = [f"({inner}){rng.choice(['', '', '95.2/100', 'n1'])}"]
    return rng.choice(["", "[&R] "]) + nodes[0] + rng.choice(["", ":0.5"]) + ";\n"


@pytest.mark.parametrize("seed", range(20))
def test_labels_times_and_path_lengths_agree_with_dendropy(seed, monkeypatch):
    monkeypatch.setattr(gene_trees, "_CHUNK_BYTES", 1500)
    monkeypatch.setattr(newick, "_BLOCK_BYTES", 97)
    rng = random.Random(seed)
    text = "".join(random_tree(rng) for _ in range(10))
    ours = parse_gene_trees(text)
    theirs = dendropy.TreeList.get(data=text, schema="newick", preserve_underscores=True, rooting="force-rooted")
    assert len(ours) == len(theirs)
    for i, tree in enumerate(theirs):
        span = slice(ours.offsets[i], ours.offsets[i + 1])
        taxa = [leaf.taxon for leaf in tree.leaf_node_iter()]
        assert [ours.labels[tip] for tip in ours.tips[span]] == [taxon.label for taxon in taxa]
        gaps, depths, gap_depths = ours.gaps[span], ours.depths[span], ours.gap_depths[span]
        paths = tree.phylogenetic_distance_matrix()
        for j, k in itertools.combinations(range(len(taxa)), 2):
            assert gaps[j:k].max() == pytest.approx(paths.mrca(taxa[j], taxa[k]).distance_from_tip(), abs=1e-12)
            path = depths[j] + depths[k] - 2 * gap_depths[j:k].min()
            assert path == pytest.approx(paths.patristic_distance(taxa[j], taxa[k]), abs=1e-12)


def test_nexus_that_dendropy_writes_gives_the_same_trees():
    rng = random.Random(0)
    text = "".join(random_tree(rng) for _ in range(20))
    theirs = dendropy.TreeList.get(data=text, schema="newick", preserve_underscores=True)
    plain = parse_gene_trees(text)
    nexus = parse_gene_trees(theirs.as_string("nexus", translate_tree_taxa=True, preserve_spaces=True))
    assert [nexus.labels[i] for i in nexus.tips] == [plain.labels[i] for i in plain.tips]
    np.testing.assert_array_equal(nexus.gaps, plain.gaps)


def test_a_tree_3000_levels_deep():
    trees = parse_gene_trees("(" * 3000 + "a:1" + "".join(f",a:{i}):1" for i in range(1, 3001)) + ";")
    assert trees.gaps[:-1].tolist() == list(range(1, 3001))
    assert parse_gene_trees(next(trees.newicks())).gaps.tolist() == trees.gaps.tolist()


@pytest.mark.parametrize(
    ("text", "repaired"),
    [
        ("(((A:1,B:1):-2e-14,C:1):1,D:2);", "((A:1,B:1,C:1):1,D:2);"),
        ("((((A:1,B:1):3,C:4):-1,D:3):2,E:5);", "(((A:1,B:1):2,C:3,D:3):2,E:5);"),  # mean heights in a summary tree
        ("((((A:4,B:4):1,C:5):-2,D:3):2,E:5);", "((A:3,B:3,C:3,D:3):2,E:5);"),
        ("(A:-0.01,B:0.5,C:2);", "(A:0,B:0.5,C:2);"),  # neighbour joining
    ],
)
def test_a_negative_length_that_programs_write_is_collapsed(text, repaired):
    trees = parse_gene_trees(text)
    assert list(trees.newicks()) == [repaired]
    np.testing.assert_allclose(trees.gaps, parse_gene_trees(repaired).gaps)
    assert "1 branch of negative length" in trees.notes[0]


def test_the_order_of_children_changes_no_digit():
    one, other = parse_gene_trees(
        "((A:0.1,B:0.1):0.2,(C:0.27,D:0.27):0.03); ((D:.27,C:.27):.03,(B:.1,A:.1):.2);"
    ).gaps.reshape(2, 4)
    assert one[:3].tolist() == other[2::-1].tolist()


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("(Homo sapiens:1, Pan  paniscus :1)great apes;", ("Homo sapiens", "Pan  paniscus")),
        ("(O'Brien:1,O'Hara:1);", ("O'Brien", "O'Hara")),
        ("(\"a, b\":1,'c':1,c:1);", ("a, b", "c")),
        ("(\n#1:1,\n#2:1);", ("#1", "#2")),
    ],
)
def test_labels_as_people_type_them(text, labels):
    assert parse_gene_trees(text).labels == labels


@pytest.mark.parametrize(
    ("lengths", "step"),
    [
        ("0.010056 0.000123 0.010179", 1e-6),
        ("10.056000000000001 0.123 10.179000", 1e-3),
        ("1.23457 0.000123457 1.23469", 1e-5),
        ("0.12345678901234567 0.1 0.2", 0),
        ("0 0 0", 0),
    ],
)
def test_precision_is_the_step_of_the_rounding(lengths, step):
    trees = parse_gene_trees("((A:{0},B:{0}):{1},C:{2});".format(*lengths.split()))
    assert trees.precision[0] == pytest.approx(step, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("((A:1,B:1):2,C:3;", "1 of its brackets open"),
        ("(A:1,B:1)):2;", r"a \( is missing"),
        ("(A:1,B:1):2,C:3);", r"a \( is missing"),
        ("A:1,B:1):2,(C:1,D:1):2);", "is no tree"),
        ("(A:1 B:1);", "comma missing"),
        ("(A:1,,B:1);", "no name"),
        ("(A:1,:1);", "no name"),
        ("(A:1,'':1);", "no name"),
        ("(A:,B:1);", "no branch length"),
        ("(A:1,B);", "no length, at 'B'"),
        ("((A:1,B:1)95,C:3);", "no length"),
        ("(\u2003,B:1);", "no length"),
        ("(A:0,5,B:0,5);", "decimal comma"),
        ("((A:1,B:-1):2,C:3);", "negative, at 'B:-1'"),
        ("((A:1,B:2):-0.5,C:3);", "negative"),
        ("(A:-1,B:-1);", "negative"),
        ("(A:nan,B:1);", "'nan' is not a branch length"),
        ("(A:1e999,B:1);", "'1e999' is not"),
        ("(A:1_0,B:10);", "'1_0' is not"),
        ("(A:1,B:x);", "'x' is not"),
        ("(A:1,B:1)\n(A:1,B:1)", "semicolon"),
        ("('A:1,B:1);", "quotes"),
        ("(A:1[oops,B:1);", "never closes"),
        ("(A]:1,B:1);", "closes no comment"),
        ("(A\nB:1,C:1);", "line break"),
        ("(A\x1b:1,B:1);", "control character"),
        ("(" * 100_001 + "A:1" + "):1" * 100_001, "100,000 levels"),
        ("(" + "A:1," * 100_000 + "B:1);", "100,000 tips"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_is_refused_with_its_file_line_and_cause(tree, cause):
    with pytest.raises(ValueError, match=rf"x.tre, line {4 if cause == 'semicolon' else 3}: .*{cause}"):
        parse_gene_trees(("x.tre", "[two\nlines](A:1,B:1);\n" + tree))
