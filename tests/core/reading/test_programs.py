"""Files as BPP, MrBayes, RevBayes, BEAST, IQ-TREE, RAxML, STEM, tskit and ms write them."""

import msprime
import numpy as np
import pytest

from iglass_core.reading import Upload, assign_species, locus_information, parse_gene_trees


def pair(time):
    return f"(A:{time},B:{time});"


def lines(times, after=""):
    return "".join(f"{pair(time)}{after}\n" for time in times)


def nexus(*trees):
    return "#NEXUS\nbegin trees;\n" + "".join(f"tree {tree}\n" for tree in trees) + "end;\n"


def chain(time, before=""):
    return nexus(*(f"gen.{i} = [&R] {before} {pair(time)}" for i in range(3)))


def trace(times):
    return "Iteration\tPosterior\tpsi[2]\tmu\n" + "".join(f"{i}\t-1\t{pair(t)}\t0.5\n" for i, t in enumerate(times))


def times(trees):
    return trees.gaps[np.isfinite(trees.gaps)].tolist()


def test_bpps_files_are_loci_in_its_own_order_and_have_no_burn_in():
    files = [(f"job.gtree.L{n}", lines([n, n + 0.5], " [TH=1, TL=2]")) for n in (1, 10, 2)]
    trees = parse_gene_trees(*files)
    assert (trees.locus_names, times(trees)) == (("1", "2", "10"), [1, 1.5, 2, 2.5, 10, 10.5])
    assert locus_information(trees, b"locus,rate\n2,5\nL10,3").rates.tolist() == [1, 5, 3]
    again = ("again.gtree.L2", lines([1, 2]))
    with pytest.raises(ValueError, match="two runs of BPP on one locus"):
        parse_gene_trees(*files, again)
    assert parse_gene_trees(*files, again, each_tree="sample").loci == 4


@pytest.mark.parametrize("table", [b"locus,rate\n1,1\n2,5\n3,1", b"rate\n1\n5\n1"])
def test_numbers_in_a_table_are_refused_where_the_shells_order_makes_them_ambiguous(table):
    shell, natural = ([(f"gene{n}.tre", pair(1)) for n in order] for order in ((1, 10, 2), (1, 2, 10)))
    assert locus_information(parse_gene_trees(*natural), table).rates.tolist() == [1, 5, 1]
    assert locus_information(parse_gene_trees(*shell), b"gene2,5").rates.tolist() == [1, 1, 5]
    with pytest.raises(ValueError, match="'gene10' is file 2 and 'gene2' comes after"):
        locus_information(parse_gene_trees(*shell), table)


def test_each_mrbayes_sample_is_divided_by_its_own_clock_rate():
    samples = (
        f"gen.{i} [&B IgrBrlens] = [&R] [&clockrate={rate:e}] {pair(1)}" for i, rate in enumerate([1, 0.5, 0.25])
    )
    trees = parse_gene_trees(("a.nex.t", nexus(*samples)))
    assert (times(trees), trees.in_time, trees.precision.tolist()) == ([2, 4], {0}, [2, 4])
    with pytest.raises(ValueError, match="both in the locus table and before its tree"):
        locus_information(trees, b"a,2")


@pytest.mark.parametrize(
    "dated", [chain(0.002, "[&clockrate=1e-3]"), nexus("con_50_majrule = [&R] (A[&age_mean=0]:2,B:2);")]
)
def test_times_are_not_mixed_with_substitutions_until_a_rate_converts_them(dated):
    trees = parse_gene_trees(("a.tre", dated), ("b.nex.t", chain(0.5)))
    with pytest.raises(ValueError, match=r"different units.*no clock rate for locus 'b'"):
        locus_information(trees)
    assert locus_information(trees, b"b,0.25").rates.tolist() == [1, 0.25]


def test_files_of_very_different_heights_are_not_mixed_silently():
    def read(*heights):
        return parse_gene_trees(*((f"g{i}.trees", chain(height)) for i, height in enumerate(heights)))

    assert not locus_information(read(0.01, 0.02, 0.15)).notes
    assert "locus 'g2' are at least 20 times as tall" in locus_information(read(0.01, 0.02, 0.4)).notes[0]
    with pytest.raises(ValueError, match=r"'g2' are at least 250 times .* different units"):
        locus_information(read(0.01, 0.02, 5))
    assert len(locus_information(read(0.01, 0.02, 5), b"g2,200").notes) == 2
    with pytest.raises(ValueError, match="different units"):
        locus_information(parse_gene_trees(("a.tree", pair(0.01)), ("b.tree", pair(2e6))))


def test_a_locus_without_variation_is_not_taken_for_another_unit():
    assert not locus_information(parse_gene_trees(("a.treefile", pair(1e-6)), ("b.treefile", pair(0.02)))).notes


def test_a_simple_consensus_counts_once_also_in_files_joined_end_to_end():
    one = nexus("con_all_compat = ((A:1,B:1)0.98:1,C:2);", "con_all_compat = ((A:1,B:1):1,C:2);")
    assert parse_gene_trees(one + one).loci == 2
    assert parse_gene_trees(("a.nex.con.tre", one), ("b.nex.con.tre", one)).locus_names == ("a", "b")
    assert parse_gene_trees(nexus(f"con_all_compat = {pair(1)}", f"con_all_compat = {pair(2)}")).loci == 2


def test_revbayes_runs_each_lose_their_burn_in_however_they_are_given():
    runs = [("a_run_1.trees", "#RevBayes version\n" + trace([9, 1, 2])), ("a_run_2.trees", trace([8, 3, 4]))]
    rows = (f"{i}\t{i // 3}\t-1\t{pair(time)}\n" for i, time in enumerate([9, 1, 2, 8, 3, 4]))
    combined = ("a.trees", "Iteration\tReplicate_ID\tPosterior\tpsi\n" + "".join(rows))
    for files in (runs, [combined], [combined, *runs]):
        trees = parse_gene_trees(*files)
        assert (trees.locus_names, times(trees), trees.rates.tolist()) == (("a",), [1, 2, 3, 4], [1])
    assert parse_gene_trees(*runs, each_tree="locus").loci == 6


def test_a_run_number_pools_chains_only():
    assert parse_gene_trees(("sim_run_1.tre", lines([1, 2])), ("sim_run_2.tre", pair(3))).loci == 3
    chains = ("a.run1.trees", chain(1)), ("a.run2.trees", chain(2))
    assert (parse_gene_trees(*chains).loci, parse_gene_trees(*chains, each_tree="sample").loci) == (1, 2)


@pytest.mark.parametrize("name", ["{}.ufboot", "{}.boottrees", "{}.raxml.bootstraps", "RAxML_bootstrap.{}"])
def test_bootstrap_replicates_are_samples_of_one_locus(name):
    trees = parse_gene_trees((name.format("a"), lines([1, 2, 3])), (name.format("b"), lines([4, 5, 6])))
    assert (trees.locus_names, times(trees)) == (("a", "b"), [1, 2, 3, 4, 5, 6])
    assert "bootstrap replicates of 2 loci" in trees.notes[0]


@pytest.mark.parametrize("name", ["{}.treefile", "{}.raxml.bestTree", "RAxML_bipartitions.{}"])
def test_maximum_likelihood_trees_are_named_after_their_alignments(name):
    assert parse_gene_trees((name.format("a"), pair(1)), (name.format("b"), pair(2))).locus_names == ("a", "b")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([("a.treefile", pair(1)), ("a.contree", pair(1))], "one analysis"),
        ([("a.treefile", pair(1)), ("a.ufboot", lines([1, 2]))], "one analysis"),
        ([("RAxML_bestTree.a", pair(1)), ("RAxML_bipartitions.a", pair(1))], "one analysis"),
        ([("a.nex.run1.t", chain(1)), ("a.nex.con.tre", nexus(f"con_50_majrule = {pair(1)}"))], "one analysis"),
        ([("in.nex.run1.t", chain(1)), ("in.nex.run1.t", chain(2))], "which runs belong together"),
        ([("a.raxml.mlTrees", lines([1, 2]))], "bestTree"),
        ([("a.trprobs", nexus("tree_1 [p = 1.000, P = 1.000] = [&W 1.0] (A,B);"))], "table of one locus"),
        ([("a.t", chain(1, "[&clockrate=0]"))], "line 3: the clock rate"),
        ([("species.trees", nexus("STATE_0 = (A[&dmv={1}]:1,B[&dmv={1}]:1);"))], "species trees"),
        ([("a.trees", f"Iteration\tone\ttwo\n0\t{pair(1)}\t{pair(2)}\n")], "line 2: .*several trees per row"),
        ([("sim.ms", f"ms 2 1\n\n//\n[1.5e+02] {pair(1)}\n")], "line 4: .*recombination"),
    ],
)
def test_files_that_would_miscount_the_loci_are_refused(files, cause):
    with pytest.raises(ValueError, match=cause):
        parse_gene_trees(*files)


@pytest.mark.parametrize("discrete", [True, False])
def test_tskits_segments_are_refused_and_its_replicates_are_loci(discrete):
    options = {"sequence_length": 10, "random_seed": 1, "discrete_genome": discrete}
    with pytest.raises(ValueError, match="recombining"):
        parse_gene_trees(msprime.sim_ancestry(2, recombination_rate=0.1, **options).as_nexus())
    assert (
        parse_gene_trees("".join(ts.as_nexus() for ts in msprime.sim_ancestry(2, num_replicates=3, **options))).loci
        == 3
    )


def test_nexus_names_ignore_letter_case_unless_it_tells_two_taxa_apart():
    def labels(taxa, *commands):
        return parse_gene_trees(f"#NEXUS begin taxa; taxlabels {taxa}; end; begin trees; {' '.join(commands)}").labels

    assert labels("Pan 'Homo sapiens'", "tree a = (PAN:1,homo_sapiens:1);") == ("Pan", "Homo sapiens")
    assert labels("Pan Homo", "translate p pan, h Homo;", "tree a = (P:1,HOMO:1);") == ("Pan", "Homo")
    assert labels("a A", "tree t = (a:1,A:1);") == ("a", "A")


def test_stems_file_rates_replace_those_before_the_trees_unless_they_are_zero():
    trees = parse_gene_trees(("data/a.tre", "[2.0]" + pair(8)), ("b.tre", "[2.0]" + pair(8)), ("c.tre", lines([8, 8])))

    def divisors(files):
        assignment = assign_species(trees, Upload("settings", f"files:\n{files}\nspecies:\n  X: A\n  Y: B\n"))
        return (trees.rates * locus_information(trees, None, assignment.file_rates).rates).tolist()

    assert divisors("  a.tre: 4.0\n  old\\b.tre: 0.0\n  'c.tre': 8  # fast") == [4, 2, 8, 8]
    assert divisors("  renamed.tre: 1.0") == [2, 2, 1, 1]
    with pytest.raises(ValueError, match=r"none to 'b.tre', 'c.tre'"):
        divisors("  a.tre: 4.0")
    with pytest.raises(ValueError, match=r"line 2: .*its rate"):
        divisors("  a.tre: fast")
