"""The closed forms for few lineages, against the matrix exponential and the collocation that serve for many."""

import numpy as np
import pytest

from iglass_core.coalescent.lineages import certain, thin
from iglass_core.two_species import overshoot, series, splits
from iglass_core.two_species.series import FEW, Series, thinned


@pytest.mark.parametrize(("n_a", "n_b"), [(2, 1), (3, 3), (10, 7), (FEW, 1), (FEW, FEW)])
@pytest.mark.parametrize("loci", [1.0, 5.0, 1e5])
def test_the_series_agree_with_the_tables(n_a, n_b, loci):
    t, loci = np.array([[0], [0.003], [0.03], [0.5], [30]]), np.full((5, 1), loci)
    pmfs = [certain(np.full((5, 1), n)) for n in (n_a, n_b)]
    a, b = (thinned(pmf, t) for pmf in pmfs)
    assert np.moveaxis(a, 0, -1) == pytest.approx(thin(pmfs[0], t), abs=1e-8)
    closed, table = Series(a, b, loci, np.ones(1)), overshoot.exact(*(thin(pmf, t) for pmf in pmfs), loci)
    assert closed.mean() == pytest.approx(table.mean(), rel=1e-6)
    for v in np.outer([0.02, 5], table.mean()):
        assert closed.hazard(v) == pytest.approx(-table.log_survival(v[:, None])[:, 0], rel=1e-7)


def test_a_mixed_batch_is_dated_as_by_the_tables_alone(monkeypatch):
    rng = np.random.default_rng(1)
    a, b = (splits.Side(certain(rng.integers(1, 41, (60, 3))), np.zeros(60), rng.uniform(0.3, 3, 60)) for _ in range(2))
    batch = splits.Splits(rng.exponential(0.5, 60), np.ones(60), a, b, np.ones((60, 3)), np.array([1, 0.75, 0.25]))
    assert {part._few for _, part in batch._parts(batch.glass / 2)} == {True, False}
    mixed = np.array([batch.estimate(), *batch.interval(np.full(60, 8.0))])
    monkeypatch.setattr(splits, "FEW", 0)
    monkeypatch.delattr(series.Series, "_weights")
    assert mixed == pytest.approx(np.array([batch.estimate(), *batch.interval(np.full(60, 8.0))]), abs=1e-7)
