"""Biological assemblies, against gemmi's own."""

import gzip

import gemmi
import numpy as np
import pytest

from foldlens.errors import Cancelled, FoldlensError
from foldlens.structure.reading import parse_structure, read_structure


@pytest.fixture
def capsid(examples):
    """1A8O, whose assembly is a dimer, as mmCIF."""
    structure = gemmi.read_structure(str(examples / "1A8O.pdb.gz"))
    structure.setup_entities()
    structure.assign_label_seq_id()
    return structure.make_mmcif_document()


@pytest.mark.parametrize("as_mmcif", [False, True])
def test_a_dimer_is_as_gemmi_builds_it(examples, capsid, as_mmcif):
    data = capsid.as_string().encode() if as_mmcif else (examples / "1A8O.pdb.gz").read_bytes()
    filed = parse_structure(data, "x")
    (offered,) = filed.assemblies
    assert (offered.description, offered.chain_count) == ("dimeric, by the authors", 2)
    assert not offered.is_as_filed
    built = filed.assembly("1")
    assert [chain.key for chain in built.chains] == ["A", "A-2"]
    assert (built.b_column, built.assemblies) == (filed.b_column, ())
    theirs = gemmi.read_structure(str(examples / "1A8O.pdb.gz"))
    theirs.transform_to_assembly("1", gemmi.HowToNameCopiedChain.AddNumber)
    for chain, other in zip(built.chains, theirs[0], strict=True):
        expected = [each.get_ca().pos.tolist() for each in other if each.get_ca()]
        assert chain.ca == pytest.approx(np.array(expected), abs=1e-3)
        for same in ("labels", "molecule", "full_sequence"):
            assert getattr(chain, same) == getattr(filed.chain(), same)
    reopened = gemmi.read_structure_string(built.source.text)
    assert reopened[0].count_atom_sites() == theirs[0].count_atom_sites()
    assert [len(chain.get_polymer()) for chain in reopened[0]] == [70, 70]


def test_a_product_of_operators_applies_the_last_first(capsid):
    block = capsid.sole_block()
    operators = block.find_mmcif_category("_pdbx_struct_oper_list.")
    operators.ensure_loop()
    shift = dict(zip(operators.tags, operators[0], strict=True))
    shift |= {"_pdbx_struct_oper_list.id": "X0", "_pdbx_struct_oper_list.vector[1]": "100"}
    operators.append_row(list(shift.values()))
    block.find_values("_pdbx_struct_assembly_gen.oper_expression")[0] = "'(1-2)(1,X0)'"
    filed = parse_structure(capsid.as_string().encode(), "x")
    first, moved, turned, both = (chain.ca for chain in filed.assembly("1").chains)
    assert np.allclose(moved - first, [100, 0, 0], atol=2e-3)
    assert np.allclose(both - turned, [0, -100, 0], atol=2e-3)


def test_what_cannot_be_built_says_so(examples, munc18):
    assert [each.is_as_filed for each in munc18.assemblies] == [True]
    assert read_structure(examples / "7CFN.cif.gz").assemblies == ()
    with pytest.raises(FoldlensError, match="no assembly 7; it has 1"):
        munc18.assembly("7")
    text = gzip.decompress((examples / "1A8O.pdb.gz").read_bytes())
    assert parse_structure(text.replace(b"CHAINS: A", b"CHAINS: Z"), "x").assemblies == ()


def test_building_can_be_cancelled(munc18):
    def cancel(done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        munc18.assembly("1", cancel)
