import numpy as np
import pytest
from six_taxa import THREE_CHERRIES, UNEVEN

from iglass_core.concatenation.patterns import scaled
from iglass_core.concatenation.ranking import rank_topologies
from iglass_core.concatenation.zones import failures, zone_map

LONG_BRANCHES = "((((A:0.5,B:0.5):0.02,C:0.52):0.02,D:0.54):3,(E:3.5,F:3.5):0.04);"
CATERPILLAR = "(((((A:1,B:1):1,C:2):1,D:3):1,E:4):1,F:5);"


def test_the_parsimony_boundary():
    *_, zones = zone_map([0.004, 0.006, 0.05, 0.055, 0.06, 0.065], [0.001, 0.01, 0.1, 1, 2])
    np.testing.assert_allclose(zones.boundary("parsimony"), [0.0621, 0.0610, 0.0513, 0.0051, np.nan], atol=6e-5)


def test_the_winner_changes_at_the_likelihood_boundary():
    *_, zones = zone_map([0.01, 0.05, 0.06, 0.1], [0.01])
    (edge,) = zones.boundary("likelihood")
    assert [rank_topologies(scaled(CATERPILLAR, edge * factor), 0.01)[0].is_true for factor in (0.99, 1.01)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("tree", [UNEVEN, THREE_CHERRIES])
def test_leads_match_the_ranking(tree):
    *_, zones = zone_map([0.01, 1], [0.001, 0.8], 3, tree)
    for (i, j), lead in np.ndenumerate(zones.likelihood):
        rows = rank_topologies(scaled(tree, zones.betas[j]), zones.thetas[i], 3)
        true, *others = sorted(rows, key=lambda row: not row.is_true)
        assert lead == pytest.approx(true.log_likelihood - others[0].log_likelihood, abs=1e-10)
        assert zones.parsimony[i, j] == pytest.approx(min(row.parsimony for row in others) - true.parsimony, abs=1e-12)


@pytest.mark.parametrize("method", ["likelihood", "parsimony"])
@pytest.mark.parametrize(("tree", "theta"), [(LONG_BRANCHES, 0.8), (LONG_BRANCHES, 0.01), (CATERPILLAR, 0.3)])
def test_the_ranking_changes_at_each_solved_edge(method, tree, theta):
    def wrong(scale):
        return any(
            row.is_true and getattr(row, f"{method}_rank") > 1 for row in rank_topologies(scaled(tree, scale), theta)
        )

    (failure,) = failures(method, [0, 0.01, 0.1, 1, 10], theta, 4, tree)
    assert failure.low is None
    assert [wrong(failure.high * factor) for factor in (0.999, 1.001)] == [True, False]


def test_the_map_fills_in_and_earlier_ones_stay_as_they_were():
    maps = list(zone_map([0.01, 0.1, 0.2], [0.01, 0.1]))
    assert np.isnan(maps[0].likelihood).all()
    assert np.isfinite(maps[0].parsimony).all()
    progress = [zones.progress for zones in maps]
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 1)


def test_saturation_is_a_tie():
    *_, zones = zone_map([50], [10])
    assert (zones.parsimony.item(), zones.likelihood.item()) == (0, 0)


def test_infinite_alleles_have_no_likelihood():
    (zones,) = zone_map([0, 1], [0.5], None)
    assert (zones.likelihood, zones.progress, np.sign(zones.parsimony).tolist()) == (None, 1, [[-1, 1]])
    with pytest.raises(ValueError, match="method"):
        zones.boundary("likelihood")


@pytest.mark.parametrize(
    ("betas", "thetas", "message"),
    [([2, 1], [1], "betas"), ([1], [], "thetas"), (range(200), range(1, 200), "10,000 cells")],
)
def test_refusals_come_before_any_work(betas, thetas, message):
    with pytest.raises(ValueError, match=message):
        zone_map(betas, thetas)
