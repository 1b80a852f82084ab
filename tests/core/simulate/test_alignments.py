import dataclasses

import dendropy
import numpy as np
import pytest
from six_taxa import IQTREE, UNEVEN, agreement, iqtree

from iglass_core.concatenation.patterns import caterpillar, pattern_probabilities
from iglass_core.simulate import alignments
from iglass_core.simulate.alignments import Genes, count_patterns, simulate_alignment


@pytest.mark.parametrize("states", [2, 4, 20])
def test_sites_follow_the_exact_chances(states):
    alignment = simulate_alignment(UNEVEN, 0.5, genes=60_000, sites=1, states=states)
    assert agreement(alignment.pattern_counts(), pattern_probabilities(UNEVEN, 0.5, states)) > 1e-3
    assert agreement(np.bincount(alignment.sequences[0]), np.full(states, 1 / states)) > 1e-3


@pytest.mark.parametrize("states", [None, 2, 4])
@pytest.mark.parametrize("theta", [0.05, 0.5])
@pytest.mark.parametrize("longest_site_by_site", [0, 1])
def test_counts_follow_the_exact_chances(states, theta, longest_site_by_site, monkeypatch):
    monkeypatch.setattr(alignments, "_SHORT", longest_site_by_site)
    rng = np.random.default_rng(1)
    counts = count_patterns(Genes.simulate(UNEVEN, 60_000, rng), theta, states, 1, 3, rng).toarray()
    assert counts.sum(axis=1).tolist() == [20_000] * 3
    assert agreement(counts.sum(axis=0), pattern_probabilities(UNEVEN, theta, states)) > 1e-3


def test_a_long_gene_gives_the_same_patterns_by_both_routes():
    """One seed draws one gene tree, so both routes sample the same probabilities."""
    written = simulate_alignment(UNEVEN, 0.3, genes=1, sites=10_000, seed=5).pattern_counts()
    rng = np.random.default_rng(5)
    (counted,) = count_patterns(Genes.simulate(UNEVEN, 1, rng), 0.3, 4, 10**9, 1, rng).toarray()
    assert counted.sum() == 10**9
    assert agreement(written, counted / 10**9) > 1e-3 > agreement(written, pattern_probabilities(UNEVEN, 0.3))


def test_each_partition_is_one_gene():
    first, second = simulate_alignment(caterpillar(0), 0.2, genes=50, sites=2000).sequences[:2].reshape(2, 50, 2, -1)
    halves = (first != second).mean(axis=2)
    assert np.corrcoef(halves.T)[0, 1] > 0.95


def test_fasta_reads_back_and_a_seed_repeats():
    alignment, again, other = (simulate_alignment(UNEVEN, 0.1, 3, 20, seed=seed) for seed in (1, 1, 2))
    assert alignment.fasta() == again.fasta() != other.fasta()
    matrix = dendropy.DnaCharacterMatrix.get(data=alignment.fasta(), schema="fasta")
    assert [taxon.label for taxon in matrix] == ["ass", "cow", "elk", "pig", "red_deer", "yak"]
    assert [["ACGT".index(base) for base in str(matrix[taxon])] for taxon in matrix] == alignment.sequences.tolist()


def test_names_that_fasta_would_confuse_are_refused():
    alignment = dataclasses.replace(simulate_alignment(UNEVEN, 0.1, 1, 1), names=("a b", "a_b", "c", "d", "e", "f"))
    with pytest.raises(ValueError, match="white space"):
        alignment.fasta()


@pytest.mark.skipif(not IQTREE, reason="IQ-TREE is not on PATH")
@pytest.mark.parametrize("states", [2, 3, 4, 11, 19, 20])
def test_iqtree_reads_the_files(tmp_path, states):
    alignment = simulate_alignment(UNEVEN, 0.3, genes=3, sites=200, states=states)
    (tmp_path / "genes.fasta").write_text(alignment.fasta())
    (tmp_path / "genes.txt").write_text(alignment.partitions())
    iqtree(tmp_path, "-spp", "genes.txt", "-n", "0")
    assert "6 taxa with 3 partitions and 600 total sites" in (tmp_path / "out.iqtree").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"genes": 0}, "genes"), ({"sites": 10_001}, "sites"), ({"genes": 5001}, "5,000,000"), ({"states": 21}, "states")],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        simulate_alignment(UNEVEN, 0.01, **{"genes": 1, "sites": 1000, **options})
