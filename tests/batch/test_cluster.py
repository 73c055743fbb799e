import json
import os
import re
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from foldlens_app.cli.main import main
from processes import FOLDLENS, PATIENCE, Gate, started, wait_for, write_helices

pytest.importorskip("distributed", reason="needs the cluster extra")

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    paths = write_helices(tmp_path / "in", 30)
    names = [f"in/{path.name}" for path in paths]
    assert main(["classify", *names, "--jobs", "1"]) == 0
    expected, contact = capsys.readouterr().out, tmp_path / "scheduler.json"
    with ExitStack() as stack:
        scheduler = [*DASK, "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", contact]
        stack.enter_context(started(*scheduler, **QUIET))
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = [*DASK, "worker", address, *LOOPBACK, "--nthreads", 1, "--no-nanny"]
        # They start in another folder, as they would on another node.
        workers = [stack.enter_context(started(*worker, cwd="in")) for _ in range(2)]
        assert all(any("Registered to" in line for line in each.stderr) for each in workers)
        gate = stack.enter_context(closing(Gate(paths[12])))
        run = stack.enter_context(started(*FOLDLENS, "classify", *names, "--scheduler", address))
        reader = gate.reader(*(each.pid for each in workers))
        gate.restore()
        next(each for each in workers if each.pid == reader).kill()
        table, messages = run.communicate(timeout=PATIENCE)
    assert (run.returncode, table) == (0, expected)
    assert "is gone; Dask gives its files to others" in messages
    assert "has no TLS" in messages


def handshake(address, keys=None):
    """What a server sends first to a client with the keys in that folder, or with none."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if keys:
        context.load_cert_chain(keys / "cert.pem", keys / "key.pem")
    where = urlsplit(address)
    assert where.hostname == "127.0.0.1"
    with (
        suppress(ssl.SSLError, ConnectionError),
        socket.create_connection((where.hostname, where.port), PATIENCE) as plain,
        context.wrap_socket(plain) as secure,
    ):
        return secure.recv(1)
    return b""


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_manuals_slurm_job_admits_only_its_own_keys(tmp_path, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "batch.md").read_text()
    script = re.search(r"```bash\n(#!/bin/bash\n#SBATCH.*?)```", manual, re.DOTALL)[1]
    write_helices(tmp_path / "proteomes", 3)
    (tools := tmp_path / "bin").mkdir()
    for name, line in {
        "hostname": "echo 127.0.0.1",
        "srun": 'shift; exec "$@"',
        "dask": f'exec {shlex.join(DASK)} "$@"',
        "foldlens": f'read go; exec {shlex.join(FOLDLENS)} "$@"',
    }.items():
        (tools / name).write_text(f"#!/bin/sh\n{line}\n")
        (tools / name).chmod(0o755)
    environment = {**os.environ, "HOME": str(tmp_path), "PATH": f"{tools}:{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.PIPE}
    with started("bash", "-c", script, **options) as run:
        try:
            worker = next(line for line in run.stderr if "Start worker at" in line).split()[-1]
            (job,) = tmp_path.glob(".foldlens-job.*")
            assert job.stat().st_mode & 0o077 == 0
            scheduler = json.loads((job / "scheduler.json").read_text())["address"]
            for address in (scheduler, worker):
                assert handshake(address, job)
                assert not handshake(address)
            assert main(["domains", str(tmp_path / "proteomes"), "--scheduler", scheduler]) == 1
            assert "asks for TLS keys" in capsys.readouterr().err
            _, messages = run.communicate("\n", PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    assert (run.returncode, "has no TLS" in messages, job.exists()) == (0, False, False)
    assert (tmp_path / "proteomes.tsv").read_text().startswith("file\tchain\t")
