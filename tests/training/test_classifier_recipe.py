"""The parts of the classifier's recipe that need no torch."""

import numpy as np
import pytest

from builders import helix, trace_bytes
from foldlens.base.tables import format_table
from foldlens.classify.schemes import scheme_named
from foldlens.training.classifier.build_library import fit_codebook, lineages
from foldlens.training.classifier.corpus import COLUMNS, read_domains, training_domains
from foldlens.training.classifier.scoring import calibration_error, foldseek_accuracies

CATH_ROWS = [
    ("agreed", "a.pdb", "A", "1-60", "1.10.8.10", 0, "train"),
    ("borrower", "b.pdb", "A", "1-60", "1.10.8.10", 1, "train"),
    ("part", "c.pdb", "A", "1-30", "1.10.8.10", 2, "test"),
    ("held", "d.pdb", "A", "1-60", "1.20.5.10", 4, "test"),
    ("untaught", "e.pdb", "A", "1-60", "1.20.5.10", 5, "train"),
]
SCOPE_ROWS = [
    ("agreed", "a.pdb", "A", "3-60", "a.5.2.0", 0, "train"),
    ("whole", "c.pdb", "A", "1-60", "a.5.2.0", 3, "train"),
    ("held", "d.pdb", "A", "1-60", "h.1.3.1", 4, "test"),
]


@pytest.fixture
def domains(tmp_path):
    for name in "abcde":
        (tmp_path / f"{name}.pdb").write_bytes(trace_bytes(helix(60)))
    (tmp_path / "cath.tsv").write_text(format_table(COLUMNS, CATH_ROWS))
    (tmp_path / "scope.tsv").write_text(format_table(COLUMNS, SCOPE_ROWS))
    return read_domains(tmp_path)


def name(domain):
    return next(iter(domain.identifiers.values()))


def test_the_schemes_share_a_domain_that_they_cut_alike(domains):
    assert [name(domain) for domain in domains if len(domain.labels) == 2] == ["agreed", "held"]
    assert [len(rows) for rows in domains[0].cuts.values()] == [60, 58]


def test_training_sees_no_residue_of_a_held_out_domain(domains):
    assert list(map(name, training_domains(domains))) == ["agreed", "borrower", "untaught"]


def test_classes_are_borrowed_only_from_train_and_only_for_unclassified_residues(domains):
    scope = dict(zip(map(name, domains), lineages(domains, scheme_named("SCOPe")), strict=True))
    assert scope["borrower"] == scope["agreed"] == ["a", "a.5", "a.5.2"]
    assert scope["untaught"] == scope["part"] == []


def test_quantised_descriptors_keep_their_direction():
    rng = np.random.default_rng(0)
    descriptors = (rng.normal(size=(2000, 64)) * 0.95 ** np.arange(64)).astype(np.float32)
    codebook = fit_codebook(descriptors)
    restored = codebook.decode(codebook.encode(descriptors)) @ codebook.rotation.T
    assert np.linalg.norm(restored - descriptors) < 0.2 * np.linalg.norm(descriptors)


def test_calibration_error_weighs_each_bins_gap():
    stated, right = [0.25] * 4 + [1.0] * 6, [True, False, False, False] + [True] * 3 + [False] * 3
    assert calibration_error(stated, right) == pytest.approx(0.6 * 0.5)


@pytest.mark.parametrize(
    ("scheme", "published"),
    [
        ("CATH", [(1478, 0.889), (1478, 0.836), (1400, 0.829), (1136, 0.904)]),
        ("SCOPe", [(896, 0.935), (839, 0.902), (781, 0.905), (628, 0.686)]),
    ],
)
def test_the_scorer_reproduces_foldseeks_rows(shared, scheme, published):
    row = foldseek_accuracies(shared / "corpus", scheme)
    assert [(count, round(share, 3)) for count, share in row] == published
