"""The Qt-free side: undo, wording, colours and geometry."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from builders import helix, trace_bytes
from foldlens.domains import edits
from foldlens.domains.partition import Partition
from foldlens.network.contacts import contact_network
from foldlens.session import Decision
from foldlens.structure.gaps import Gap
from foldlens.structure.reading import parse_structure
from foldlens_app import gui
from foldlens_app.gui.inspect.controllers.network_layout import network_layout
from foldlens_app.gui.inspect.model import colouring
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts import map_images
from foldlens_app.gui.inspect.views.sequence.scale import TrackScale

SIZE = 30
ROWS = st.integers(0, SIZE - 1)
EDITS = (
    lambda p, a, b: edits.assign(p, range(min(a, b), max(a, b) + 1), b % (p.count + 2) - 1),
    lambda p, a, b: edits.cut_before(p, a),
    lambda p, a, b: edits.merge(p, [a % p.count, b % p.count]),
    lambda p, a, b: edits.rename(p, a % p.count, f"name {b}"),
    lambda p, a, b: edits.move_boundary(p, int(edits.boundaries(p)[a % 2]), b),
)


@given(st.lists(st.tuples(st.sampled_from((*EDITS, "undo")), ROWS, ROWS), max_size=25))
def test_any_edits_can_be_undone_and_redone(steps):
    state, document = Inspection(), Document(parse_structure(trace_bytes(helix(SIZE)), "a.pdb"))
    state.add(document)
    state.show(document)
    state.take_first({state.work: Decision.by_hand(Partition.whole(SIZE))})
    seen = [state.settled]
    for edit, a, b in steps:
        if edit == "undo":
            state.step(back=True)
            seen = seen[:-1] or seen
        elif state.settled.count:
            state.edit("Edit", lambda partition, edit=edit, a=a, b=b: edit(partition, a, b))
            seen += [state.settled] * (state.settled != seen[-1])
        assert state.modified == (state.settled != seen[0])
    for expected in reversed(seen):
        assert state.settled == expected
        state.step(back=True)
    assert not document.history.undoable
    for expected in seen:
        assert state.settled == expected
        state.step(back=False)


def test_only_the_model_changes_state_or_emits_its_signals():
    model = r"(?:\b_?state|\binspection|\bwork|\bdocument)\.\w+"
    meddling = re.compile(rf"{model}(?:\.emit\b|(?:\[[^]]*\])? [-+|]?= )")
    assert meddling.search("self._state.edited.emit()") and meddling.search("work.failure = x")
    files = [
        each for each in Path(gui.__file__).parent.rglob("*.py") if "model" not in each.parts[-2:]
    ]
    ours = [each for each in files if not {"batch", "train"} & set(each.parts[-2:])]
    assert [found[0] for each in ours for found in meddling.finditer(each.read_text())] == []


def test_plddt_has_the_bands_of_the_alphafold_database():
    found = colouring.by_plddt(np.array([49.9, 50, 69.9, 70, 90.1]))
    assert found.index.tolist() == [0, 1, 1, 2, 3]


def test_the_track_leaves_room_for_missing_residues():
    start, loop, end = gaps = [Gap(-1, 3), Gap(49, 500), Gap(99, 7)]
    scale = TrackScale(100, gaps)
    scale.width = 1500  # ten pixels a slot, as the long gap gets 40
    found = [scale.gap_at(x) for x in (1, 29, 31, 529, 531, 929, 931, 1429, 1431, 1499)]
    assert found == [start, start, None, None, loop, loop, None, None, end, end]
    scale.zoom(2, 850)
    for row in scale.visible():
        assert scale.row_at(sum(scale.extent(row, row)) / 2) == row


def test_the_contact_map_marks_exactly_the_close_pairs(munc18):
    chain = munc18.chain("A")
    halves = Partition(np.arange(len(chain)) >= 135)
    down, across = range(100, 200), range(300)
    network = contact_network(chain)
    document = Document(munc18)
    domains = DomainMap(document, {document.works["A"]: halves})
    pixels = map_images.contact_pixels(network, domains, down, across, "#000000", "#ffffff")
    distances = np.linalg.norm(chain.ca[100:200, None] - chain.ca[:300], axis=2)
    close = (distances > 0) & (distances <= 7)
    assert np.array_equal(pixels.min(axis=2) < 100, close)
    between = halves.domain_of[100:200, None] != halves.domain_of[:300]
    assert np.array_equal(pixels.max(axis=2) == 0, close & between)


def test_the_first_view_is_no_mirror_image_and_linked_nodes_lie_close(munc18):
    for chain in munc18.chains:
        view = Document(replace(munc18, chains=(chain,))).first_view
        assert np.isclose(np.linalg.det(view), 1)
        network = contact_network(chain)
        points = network_layout(network, (chain.ca - chain.ca.mean(axis=0)) @ view[:2].T)
        linked = np.linalg.norm(np.subtract(*points[network.edges.T]), axis=1)
        assert linked.mean() < 0.25 * np.linalg.norm(points[:, None] - points, axis=2).mean()
