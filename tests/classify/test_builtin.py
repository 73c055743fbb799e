"""The shipped classifier on the bundled examples, none of which is in its library."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import helix
from foldlens.base.tables import read_table
from foldlens.classify.builtin.classifier import TRUSTED, builtin_classifier
from foldlens.classify.schemes import SCHEMES
from foldlens.search.encoder import FOLDER, MAX_RESIDUES
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure

# File and chain; then the CATH and the SCOPe superfamily of such proteins.
KNOWN = {
    "capsid": ("1A8O.pdb.gz", "A", "1.10.1200.30", "a.28.3"),
    "G beta": ("7CFN.cif.gz", "B", "2.130.10.10", "b.69.4"),
    "nanobody": ("7CFN.cif.gz", "N", "2.60.40.10", "b.1.1"),
}


@pytest.fixture(scope="module")
def classify():
    return builtin_classifier().classify


@pytest.fixture(scope="module")
def domains(examples):
    return {
        name: read_structure(examples / file).chain(chain)
        for name, (file, chain, *_) in KNOWN.items()
    }


def superfamilies(answers):
    pairs = zip(answers, SCHEMES, strict=True)
    return [answer.levels[scheme.superfamily].classes[0] for answer, scheme in pairs]


def assert_no_confident_superfamily(answers):
    assert max(top.probability for top in superfamilies(answers)) < 0.5


@pytest.mark.parametrize("name", KNOWN)
def test_known_folds_are_called(classify, domains, name):
    answers = classify(domains[name])
    assert [answer.scheme for answer in answers] == ["CATH", "SCOPe"]
    for answer, expected in zip(answers, KNOWN[name][-2:], strict=True):
        assert f"{answer.call.code}.".startswith(f"{expected}.")
        assert f"{answer.neighbours[0].code}.".startswith(f"{expected}.")


def test_answers_carry_names_and_grouped_neighbours(classify, domains):
    cath, _ = classify(domains["nanobody"])
    assert [level.name for level in cath.levels] == list(SCHEMES[0].levels)
    assert cath.levels[0].classes[0].name == "Mainly Beta"
    assert "Immunoglobulin" in cath.call.name
    codes = [neighbour.code for neighbour in cath.neighbours]
    assert len(set(codes)) > 1
    assert codes == sorted(codes, key=codes.index)
    assert all(each.identifier and 0 <= each.score <= 1 for each in cath.neighbours)


@pytest.mark.parametrize("name", KNOWN)
def test_dummy_sequences_are_answered_from_shape(classify, domains, name):
    ca = domains[name].ca
    alanine, *others = (classify(Chain.from_trace(ca, letter * len(ca))) for letter in "AGX")
    assert others == [alanine, alanine]
    assert [top.code for top in superfamilies(alanine)] == list(KNOWN[name][-2:])


@pytest.mark.parametrize("length", [20, 35, 70])
@pytest.mark.parametrize("motif", ["A", "LEKAQRI"])
def test_a_lone_helix_gets_no_superfamily(classify, length, motif):
    sequence = (motif * length)[:length]
    assert_no_confident_superfamily(classify(Chain.from_trace(helix(length), sequence)))


@pytest.mark.parametrize("length", [30, 70, 200])
def test_a_coil_gets_no_superfamily(classify, domains, length):
    steps = np.random.default_rng(length).normal(size=(length + 1, 3))
    steps = steps[1:] + steps[:-1]
    ca = np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0)
    sequence = domains["G beta"].sequence[:length]
    assert_no_confident_superfamily(classify(Chain.from_trace(ca, sequence)))


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize("part", [0, 1])
def test_half_a_domain_gets_no_superfamily(classify, domains, name, part):
    rows = np.array_split(np.arange(len(domains[name])), 2)[part]
    # A half can resemble its whole, or a small domain, enough to lead; it must not be called.
    assert (
        max(top.probability for top in superfamilies(classify(domains[name].take(rows)))) < TRUSTED
    )


@pytest.mark.parametrize("names", [("capsid", "nanobody"), ("nanobody", "nanobody")])
def test_two_domains_as_one_get_no_superfamily(classify, domains, names):
    first, second = (domains[name] for name in names)
    beside = second.ca - second.ca.mean(axis=0) + first.ca.mean(axis=0)
    beside += (first.ca[-1] - first.ca.mean(axis=0)) * 2
    both = Chain.from_trace(np.vstack([first.ca, beside]), first.sequence + second.sequence)
    assert_no_confident_superfamily(classify(both))


def test_the_two_barrels_of_a_protease_are_one_domain_only_for_scope(classify, examples):
    cath, scope = superfamilies(classify(read_structure(examples / "4ZHL.cif.gz").chain("U")))
    assert cath.probability < TRUSTED <= scope.probability
    assert scope.code == "b.47.1"


@pytest.mark.parametrize("name", KNOWN)
def test_a_mirror_image_gets_no_superfamily(classify, domains, name):
    mirrored = Chain.from_trace(domains[name].ca * [-1, 1, 1], domains[name].sequence)
    assert_no_confident_superfamily(classify(mirrored))


@settings(max_examples=40)
@given(st.integers(0, 500), st.integers(15, 300), st.sampled_from([0, 1, 5]))
def test_probabilities_are_consistent_down_the_tree(classify, munc18, start, length, noise):
    piece = munc18.chain("A").take(np.arange(start, min(start + length, 550)))
    ca = piece.ca + np.random.default_rng(start).normal(0, noise, piece.ca.shape)
    for answer in classify(Chain.from_trace(ca, piece.sequence)):
        listed = {each.code: each.probability for level in answer.levels for each in level.classes}
        for code, probability in listed.items():
            assert 0 <= probability <= listed.get(code.rpartition(".")[0], 1)
        for level in answer.levels:
            ranked = [each.probability for each in level.classes]
            assert ranked == sorted(ranked, reverse=True)
            assert sum(ranked) + level.unknown <= 1 + 1e-5
        assert (np.diff([level.unknown for level in answer.levels]) >= -1e-5).all()
        trusted = [code for code, probability in listed.items() if probability >= TRUSTED]
        assert (answer.call and answer.call.code) == max(trusted, key=len, default=None)


@pytest.mark.parametrize("length", [1, 14, MAX_RESIDUES + 1])
def test_no_domain_is_this_short_or_long(classify, length):
    for answer in classify(Chain.from_trace(helix(length))):
        assert (answer.call, answer.best, answer.neighbours) == (None, None, ())
        assert [level.unknown for level in answer.levels] == [1] * 4


def test_coincident_atoms_get_no_superfamily(classify):
    assert_no_confident_superfamily(classify(Chain.from_trace(np.zeros((60, 3)))))


def test_threads_get_the_same_answers(classify, domains):
    chains = list(domains.values()) * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(classify, chains)) == list(map(classify, chains))


def test_no_scope_family_ends_in_zero():
    library = builtin_classifier().library
    families = {library.code_and_name(n)[0] for n in np.unique(library.lineages[1, :, -1])}
    assert "b.1.1.1" in families
    assert not [code for code in families if code.endswith(".0")]


def test_the_library_holds_every_corpus_domain_under_its_label(shared):
    library = builtin_classifier().library
    for scheme, name in enumerate(SCHEMES):
        rows = read_table(shared / "corpus" / f"{name.key}.tsv", ("id", "label")).rows
        held = {
            identifier.decode(): library.code_and_name(lineage[-1] or lineage[-2])[0]
            for identifier, lineage in zip(
                library.identifiers[scheme], library.lineages[scheme], strict=True
            )
            if identifier and not identifier.startswith(b"AF-")
        }
        assert held == {row["id"]: row["label"].removesuffix(".0") for row in rows}


def test_the_cards_confusion_tables_give_its_accuracies():
    card = json.loads((FOLDER / "card.json").read_text())
    for title, table in card["confusion"].items():
        scheme, level = title.split()
        stated = card["figures"][scheme]["levels"][level.capitalize()]
        assert np.trace(table["counts"]) / stated["queries"] == pytest.approx(
            stated["accuracy"], abs=1e-3
        )
