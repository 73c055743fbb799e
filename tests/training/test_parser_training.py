"""The domain network's recipe, for two steps, and the loss that it follows."""

import subprocess
import sys

import numpy as np
import pytest

from builders import trace_bytes
from foldlens.base.tables import format_table
from foldlens.domains.auto import affinity
from foldlens.domains.auto.networks import BLOCK, HELD_OUT

torch = pytest.importorskip("torch")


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

    assert "absent.pdb" in run_stage("domains", tmp_path).stderr
    done = run_stage("held-out", tmp_path)
    assert done.returncode == 0, done.stderr

    exported = tmp_path / "out" / HELD_OUT
    networks = torch.nn.ModuleList(DomainNetwork(BLOCK) for _ in range(3)).eval()
    networks.load_state_dict(torch.load(exported.with_suffix(".pt"), weights_only=True)["networks"])
    trace = (ca[:240] - ca[:240].mean(0)).astype(np.float32)
    together = networks[-1](torch.from_numpy(trace)[None], torch.ones(1, 240))[0]
    found = affinity.logits(trace, str(exported))[0]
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
