import pytest

from iglass_core import SpeciesPair
from iglass_core.two_species.planner import plan_study


def fewest_loci(n, tau, target, estimator, **sizes):
    loci = 1
    while SpeciesPair(n, n, loci, **sizes).error(tau, estimator).mse ** 0.5 > target:
        loci += 1
    return loci


@pytest.mark.parametrize(
    ("tau", "target", "costs", "estimator", "sizes"),
    [
        (0.2, 0.021, (30, 4), "exact", {}),
        (1.5, 0.11, (5, 1), "glass", {"size_a": 4}),
        (0, 0.03, (1, 1), "approximate", {}),
    ],
)
def test_against_trying_every_study(tau, target, costs, estimator, sizes):
    plans = list(plan_study(tau, target, *costs, estimator=estimator, **sizes))
    best = min(plan.cost for plan in plans)
    affordable = range(1, int(best / (2 * costs[1])) + 1)
    needed = {n: fewest_loci(n, tau, target, estimator, **sizes) for n in affordable}
    assert best == min(costs[0] * loci + 2 * costs[1] * n for n, loci in needed.items())
    assert all(plan.loci == needed[plan.individuals] for plan in plans if plan.individuals in needed)
    assert all(plan.error <= target for plan in plans)


def test_a_target_out_of_reach_gives_no_plan():
    assert not list(plan_study(10, 1e-6))
