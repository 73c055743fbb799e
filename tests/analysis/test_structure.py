"""One rule for analysing a structure, and for what a failure means."""

import os
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from builders import helix
from foldlens.analysis.chain import WHOLE, classify_split
from foldlens.analysis.structure import analyse_structure
from foldlens.classify.answer import Answer, Status
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.classify.models import BUILT_IN, PAPER, load_classifier
from foldlens.classify.paper import FOLDER
from foldlens.domains import edits
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.search.encoder import MAX_RESIDUES
from foldlens.structure.chain import Chain


class Counting:
    name, schemes = "counting", ("CATH", "SCOPe")

    def __init__(self):
        self.asked = 0

    def classify(self, domain):
        self.asked += 1
        return builtin_classifier().classify(domain)


def of_chains(structure, *chains):
    named = (replace(each, name=key, key=key) for each, key in zip(chains, "ABCD", strict=False))
    return replace(structure, chains=tuple(named))


def test_a_model_that_cannot_take_a_trace_costs_only_its_own_answer(munc18):
    chain = munc18.chain("A")
    trace = of_chains(munc18, Chain.from_trace(chain.ca, chain.sequence))
    found = analyse_structure(trace, [load_classifier(), load_classifier(PAPER)])
    cath, _, paper = found.chains[0].domains[0].answers
    assert (cath.model, paper.model) == (BUILT_IN, PAPER)
    assert cath.call and not paper.call
    assert not found.failures
    assert found.problems == [paper.problem]
    assert paper.problem.startswith("The model netpclass has no answer in chain A.")


def test_a_chain_too_short_for_k_costs_the_others_nothing(munc18):
    structure = of_chains(munc18, Chain.from_trace(helix(30)), munc18.chain("A"))
    found = analyse_structure(structure, k=3)
    assert [(each.chain.key, len(each.domains)) for each in found.chains] == [("B", 3)]
    assert "too short" in found.failures["A"]


def test_a_domain_past_the_limit_is_reported(munc18):
    long = of_chains(munc18, Chain.from_trace(helix(MAX_RESIDUES + 1)))
    found = analyse_structure(long, [load_classifier()], method=WHOLE)
    assert found.chains[0].domains[0].status is Status.TOO_LONG
    assert "over the classifier's limit of 3,000" in found.problems[0]


def test_copies_share_one_split_and_one_classification(munc18):
    chain = munc18.chain("A")
    turned = replace(chain, ca=Rotation.random(rng=0).apply(chain.ca) + 200)
    shaken = replace(chain, ca=np.random.default_rng(0).normal(chain.ca, 0.4))
    structure, counting = of_chains(munc18, chain, turned, shaken), Counting()
    first, *copies = analyse_structure(structure, [counting]).chains
    assert [each.chopping for each in copies] == [first.chopping] * 2
    assert counting.asked == 2 * len(first.domains)  # the shaken one gets answers of its own
    (alone,) = analyse_structure(structure, chains=structure.select("C")).chains
    assert alone.chopping == first.chopping


def test_an_edit_classifies_only_what_it_changed(munc18):
    counting = Counting()
    (before,) = analyse_structure(munc18, [counting], chains=munc18.select("A")).chains
    edited = edits.assign(before.split.partition, before.split.partition.rows(0)[:3], -1)
    classify_split(before.chain, Split(edited), "manual", [counting])
    assert counting.asked == len(before.domains) + 1


@pytest.mark.parametrize("change", ["touch", "none"])
def test_a_model_is_loaded_again_only_if_its_file_changes(tmp_path, change):
    path = tmp_path / "mine.flmodel"
    path.write_bytes((FOLDER / "class.flmodel").read_bytes())
    first = load_classifier(path)
    if change == "touch":
        os.utime(path, ns=(0, 0))
    assert (load_classifier(path) is first) == (change == "none")


def test_a_model_that_learned_from_whole_chains_is_given_them(munc18):
    class Measure:
        name = "measure"

        def __init__(self, whole_chains):
            self.whole_chains = whole_chains

        def classify(self, domain):
            return (Answer(str(len(domain)), (), None, None),)

    chain = munc18.chain("A")
    split = Split(Partition(np.where(np.arange(len(chain)) < 100, 0, -1)))
    (domain,) = classify_split(chain, split, "manual", [Measure(False), Measure(True)]).domains
    assert [int(answer.scheme) for answer in domain.answers] == [100, len(chain)]
