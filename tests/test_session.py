import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import helix, trace_bytes
from foldlens import session
from foldlens.analysis.constructs import Construct
from foldlens.domains.chopping import format_chopping, parse_chopping
from foldlens.domains.edits import recolour
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.session import (
    Appearance,
    ChainEdits,
    Decision,
    DomainLook,
    SavedStructure,
    Visibility,
    load_session,
    save_session,
)
from foldlens.structure.reading import parse_structure

FROZEN = Path(__file__).parent / "frozen" / "version-1.foldlens"
FROZEN_2 = FROZEN.with_name("version-2.foldlens")
PAE = np.arange(144).reshape(12, 12) / 8


def made_entry():
    pae = json.dumps({"pae": PAE.tolist()}).encode()
    data = trace_bytes(helix(12), np.linspace(60, 95, 12))
    structure = parse_structure(data, "gone/model.pdb", {"model.json": pae}.get)
    chain = structure.chain()
    split = Split(parse_chopping("1-3_9-11,4-8", chain, ["", "<b>é"]), 0.75, np.full(12, 0.5))
    return SavedStructure(
        structure, "A", {"A": ChainEdits(Decision(split, "auto", 2), parse_chopping("2-9", chain))}
    )


def check(entries):
    (entry,) = entries
    chain, decision = entry.structure.chain(), entry.chains["A"].decision
    assert entry.structure.path == "gone/model.pdb"
    assert np.allclose(chain.ca, helix(12), atol=1e-3)
    assert np.array_equal(chain.pae, PAE)
    assert chain.plddt[0] == 60
    assert format_chopping(decision.split.partition, chain) == "1-3_9-11,4-8"
    assert decision.split.partition.titles == ("", "<b>é")
    assert (decision.method, decision.k, decision.split.confidence) == ("auto", 2, 0.75)
    assert decision.split.residue_confidence.tolist() == [0.5] * 12
    assert format_chopping(entry.chains["A"].reference, chain) == "2-9"


def rewritten(path, change, source=FROZEN):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, change(data) if name == session.MANIFEST else data)
    return path


def test_a_session_needs_no_other_file(tmp_path):
    save_session(tmp_path / "s.foldlens", [made_entry()])
    check(load_session(tmp_path / "s.foldlens"))


def test_version_1_still_opens():
    check(load_session(FROZEN))


LOOK = Appearance(
    colouring="pLDDT",
    palette="Muted",
    labels=False,
    unassigned=Visibility.HIDDEN,
    domains={4: DomainLook(Visibility.FADED, (1.0, -2.0, 0.5))},
    camera=(0.0, 0.6, 0.0, 0.8, 1.0, 2.0, 3.0, 25.0),
)


def dressed_entry():
    entry = made_entry()
    decision, reference = entry.chains["A"].decision, entry.chains["A"].reference
    decision = decision.renamed(recolour(decision.split.partition, {1: "#123ABC"}))
    edits = ChainEdits(decision, reference, (Construct("Short", 1, 8),))
    return SavedStructure(entry.structure, "A", {"A": edits}, LOOK)


@pytest.mark.parametrize("frozen", [False, True])
def test_version_2_keeps_colours_constructs_and_the_view(tmp_path, frozen):
    save_session(tmp_path / "s.foldlens", [dressed_entry()])
    (entry,) = load_session(FROZEN_2 if frozen else tmp_path / "s.foldlens")
    check([entry])
    assert entry.appearance == LOOK
    assert entry.chains["A"].decision.split.partition.colours == ("", "#123ABC")
    assert entry.chains["A"].constructs == (Construct("Short", 1, 8),)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"#123ABC", b"red;}"),
        (b'"last": 8', b'"last": 12'),
        (b"25.0", b"NaN"),
        (b'"Muted"', b'"Other"'),
        (b'{"4":', b'{"12":'),
        (b'"faded"', b'"gone"'),
    ],
)
def test_a_damaged_look_gets_a_plain_error(tmp_path, old, new):
    path = rewritten(tmp_path / "s.foldlens", lambda data: data.replace(old, new), FROZEN_2)
    with pytest.raises(FoldlensError, match=r"damaged|not a colour"):
        load_session(path)


def test_a_recovery_folder_holds_the_same(tmp_path):
    session.save_recovery(tmp_path, [made_entry()])
    check(session.load_recovery(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b'"version": 1', b'"version": 3', "newer Foldlens"),
        (b"foldlens session", b"other", "damaged"),
        (b"[3, 7]", b"[3, 70]", "damaged"),
        (b"[3, 7]", b"[2, 7]", "damaged"),
        (b"[3, 7]", b"[-3, 7]", "damaged"),
        (b"0.75", b"NaN", "damaged"),
        (b"0.75", b"[0.5]", "damaged"),
        (b'"shown_chain": "A"', b'"shown_chain": "Z"', "damaged"),
        (b'"model": 0', b'"model": 3', "no model 4"),
    ],
)
def test_a_damaged_manifest_gets_a_plain_error(tmp_path, old, new, complaint):
    path = rewritten(tmp_path / "s.foldlens", lambda data: data.replace(old, new))
    with pytest.raises(FoldlensError, match=complaint):
        load_session(path)


@pytest.mark.parametrize("name", ["missing", "empty", "cut"])
def test_an_unreadable_session_is_named(tmp_path, name):
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(FROZEN.read_bytes()[:-40])
    with pytest.raises(FoldlensError, match=name):
        load_session(tmp_path / name)


def test_a_session_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(session, "MAX_SESSION_BYTES", 1000)
    with pytest.raises(FoldlensError, match="over the limit"):
        load_session(FROZEN)


@given(st.booleans(), st.floats(0, 1, exclude_max=True), st.binary(max_size=3))
def test_any_damage_gives_a_session_or_our_own_error(tmp_path_factory, inside, place, junk):
    def damage(data):
        at = int(place * len(data))
        return data[:at] + junk + data[at + 2 :]

    path = tmp_path_factory.getbasetemp() / "mutated.foldlens"
    if inside:
        rewritten(path, damage)
    else:
        path.write_bytes(damage(FROZEN.read_bytes()))
    try:
        entries = load_session(path)
    except FoldlensError:
        return
    assert all(len(each.structure.chain()) == 12 for each in entries)
