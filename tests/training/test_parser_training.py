"""The domain network's recipe, for two steps, and the loss that it follows."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from builders import trace_bytes
from foldlens.base.tables import format_table
from foldlens.domains.auto import affinity
from foldlens.domains.auto.networks import BLOCK, DOMAINS
from foldlens.structure.chain import Chain

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("one_thread")


def run_stage(stage, folder):
    command = [sys.executable, "-m", "foldlens.training.parser", stage, folder, folder / "out"]
    return subprocess.run([*command, "--steps", "2"], capture_output=True, text=True, check=False)


def test_the_held_out_network_reads_train_alone_and_exports_what_it_learned(tmp_path, munc18):
    from foldlens.training.parser.network import DomainNetwork

    ca = munc18.chain("A").ca
    (tmp_path / "a.pdb").write_bytes(trace_bytes(ca[:90]))
    rows = [("a.pdb", "A", "1-45,46-90", 1, "train"), ("absent.pdb", "A", "1-90", 2, "test")]
    columns = ("file", "chain", "chopping", "group", "split")
    (tmp_path / "chains.tsv").write_text(format_table(columns, rows))
    (tmp_path / "cath.tsv").write_text("file\tlabel\na.pdb\t1.10.1.10\n")

    model = trace_bytes(ca[:90], np.linspace(85, 95, 90), ["TITLE     ALPHAFOLD PREDICTION"])
    (tmp_path / "b.pdb").write_bytes(model)
    columns = ("file", "ted", "ecod", "scored_superfamily", "group", "split")
    rows = [("b.pdb", "1-90", "1-45,46-90", 0, 1, "train")]
    (tmp_path / "predicted.tsv").write_text(format_table(columns, rows))
    (tmp_path / "predicted-domains.tsv").write_text("file\tchopping\tsource\n")

    assert "absent.pdb" in run_stage("domains", tmp_path).stderr
    done = run_stage("held-out", tmp_path)
    assert done.returncode == 0, done.stderr

    exported = tmp_path / "out" / "held-out" / DOMAINS
    networks = torch.nn.ModuleList(DomainNetwork(BLOCK) for _ in range(3)).eval()
    networks.load_state_dict(
        torch.load(exported.with_name("adapted.pt"), weights_only=True)["networks"]
    )
    trace = (ca[:240] - ca[:240].mean(0)).astype(np.float32)
    together = networks[-1](torch.from_numpy(trace)[None], torch.ones(1, 240))[0]
    found = affinity.logits(trace, exported)[0]
    np.testing.assert_allclose(found, together[0].detach(), atol=0.01)


def test_the_loss_vanishes_for_the_true_domains_and_not_for_one_lump():
    from foldlens.training.parser.loss import domain_loss

    domain_of = torch.tensor([[0] * 4 * BLOCK + [1] * 2 * BLOCK + [0] * BLOCK])

    def loss(claimed):
        same = 40.0 * (claimed[:, :, None] == claimed[:, None]) - 20
        starts = 40.0 * (claimed.diff(prepend=claimed[:, :1]) != 0) - 20
        outputs = same[..., ::BLOCK], starts, starts * 0 - 20, same[:, ::BLOCK, ::BLOCK]
        return domain_loss(outputs, torch.ones_like(starts), domain_of).sum()

    assert loss(domain_of) < 0.001
    assert loss(domain_of * 0) > 1


def test_small_repeats_are_ecods_and_large_domains_teds():
    from foldlens.training.parser.predicted import reconcile

    chain = replace(Chain.from_trace(np.zeros((500, 3))), plddt=np.repeat([90.0, 30], [470, 30]))
    ted = [np.arange(60), np.arange(65, 150)]
    ecod = [np.arange(30), np.arange(30, 60), np.arange(60, 155), np.arange(200, 440)]
    truth, ordered = reconcile(chain, ted, ecod, ted_is_whole=False)
    assert [truth.segments(domain) for domain in range(3)] == [[(0, 29)], [(30, 59)], [(65, 149)]]
    assert truth.count == 3  # ECOD's long domain may be several of CATH's
    np.testing.assert_equal(ordered[[10, 152, 300, 450, 480]], [1, 0, 1, np.nan, 0])


def test_the_chooser_learns_what_makes_a_domain(tmp_path):
    from foldlens.analysis.guide import Chooser
    from foldlens.training.parser.fit_chooser import Lesson, fit_chooser

    measures = np.random.default_rng(0).normal(5, 3, (200, 1, 4)).astype(np.float32)
    qualities = 1 / (1 + np.exp(5 - measures[..., 0]))
    fit_chooser(
        map(Lesson, measures, qualities, np.ones((200, 1)), strict=True), tmp_path / "chooser.npz"
    )
    found = [Chooser(tmp_path / "chooser.npz").quality(each[0]) for each in measures[:20]]
    np.testing.assert_allclose(found, qualities[:20, 0], atol=0.03)
