import re

import numpy as np
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from awkward import analysed
from builders import helix, pdb_bytes, peptide
from foldlens.domains.partition import Partition
from foldlens.export.options import ExportOptions
from foldlens.export.sequences import clipboard_text, stretches
from foldlens.export.writing import export
from foldlens.structure.chain import Chain
from foldlens.structure.reading import parse_structure, read_structure


def records(structure, analyses, path, **options):
    (written,) = export(structure, analyses, path, ExportOptions(**options))
    return list(SeqIO.parse(written, "fasta"))


def test_each_record_is_an_unbroken_stretch_of_the_real_protein(munc18, tmp_path):
    chain = munc18.chain("A")
    domain_of = np.array([0] * 100 + [1] * 200 + [0] * (len(chain) - 300))
    domain_of[150:170] = -1
    analyses = [analysed(chain, domain_of)]
    start, end, middle = records(munc18, analyses, tmp_path / "x.fasta")
    assert start.description == "2XHE_A_D1_1 0-99 segment=1/2 CATH=3.40.50"
    assert middle.description == "2XHE_A_D2 100-299 filled=20 CATH=3.40.50"
    assert len(end) == 616 - 300 + 1 > len(chain) - 300
    assert str(start.seq + middle.seq + end.seq) in chain.full_sequence
    first, _ = records(munc18, analyses, tmp_path / "x.fasta", join_segments=True)
    assert (first.seq, first.description.split()[1]) == (start.seq + end.seq, "0-99_300-616")
    whole = export(munc18, analyses, tmp_path / "x.fasta")[0].read_text()
    apart = export(munc18, analyses, tmp_path / "x.fasta", ExportOptions(per_domain=True))
    assert "".join(re.sub(r" crc=\w{8}", "", each.read_text()) for each in apart) == whole


def test_a_gap_of_unknown_sequence_is_written_as_x(tmp_path):
    structure = parse_structure(pdb_bytes(peptide(5), peptide(5, 10, (0, 0, 16))), "x")
    (record,) = records(structure, [analysed(structure.chain(), [0] * 10)], tmp_path / "x.fa")
    assert record.seq == "AAAAAXXXXAAAAA"


def test_the_long_loop_of_2xdq_is_kept(shared, tmp_path):
    structure = read_structure(shared / "awkward-files" / "2xdqA.pdb")
    chain = structure.chain()
    (record,) = records(structure, [analysed(chain, [0] * len(chain))], tmp_path / "x.fa")
    assert len(record) == chain.numbers[-1] - chain.numbers[0] + 1 >= len(chain) + 29


@given(st.lists(st.integers(-1, 2), min_size=1, max_size=20))
def test_stretches_hold_the_domain_and_nothing_of_another(domain_of):
    letters = "ACDEFGHIKLMNPQRSTVWY"[: len(domain_of)]
    chain, partition = Chain.from_trace(helix(len(letters)), letters), Partition(domain_of)
    owner = dict(zip(letters, partition.domain_of, strict=True))
    for domain in range(partition.count):
        parts = [each.sequence for each in stretches(chain, partition, partition.rows(domain))]
        assert all(part in letters for part in parts)
        held = [owner[letter] for letter in "".join(parts) if owner[letter] >= 0]
        assert held == [domain] * len(partition.rows(domain))
        assigned = "".join("x" if each == domain else " " for each in owner.values() if each >= 0)
        assert len(parts) == len(assigned.split())


def test_the_clipboard_never_joins_segments():
    chain, partition = Chain.from_trace(helix(6), "ACDEFG"), Partition([0, -1, 0, 1, 0, 0])
    assert clipboard_text("x", stretches(chain, partition, np.array([0, 2]))) == "ACD"
    text = clipboard_text("x", stretches(chain, partition, partition.rows(0)))
    assert text == ">x_1 1-3 segment=1/2 filled=1\nACD\n>x_2 5-6 segment=2/2\nFG\n"
