import gzip
import json
import shutil
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from awkward import FILES, as_mmcif
from builders import helix, trace_bytes
from foldlens.base import download
from foldlens.errors import Cancelled, FoldlensError
from foldlens.inputs.items import read_item
from foldlens.inputs.listing import find_items
from foldlens.structure.fetch import coverage_note, fetch, fragments, is_identifier
from foldlens.structure.reading import read_structure

ENTRY = gzip.compress(FILES["mmcif"])
MODEL = "/files/AF-P12345-F1-model_v6.cif"
PAE = "/files/AF-P12345-F1-predicted_aligned_error_v6.json"


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, 404)
        if isinstance(page, list):
            page = page.pop(0)
        if isinstance(page, dict):
            self.send_response(429)
            self.send_header(*page.popitem())
            self.end_headers()
        elif page == "silence":
            self.server.released.wait()
        elif isinstance(page, int):
            self.send_error(page)
        else:
            content, length = page if isinstance(page, tuple) else (page, len(page))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.asked, server.released = [], threading.Event()
    isoform = {"uniprotAccession": "P12345-2", "cifUrl": f"{server.url}/files/isoform.cif"}
    own = {
        "uniprotAccession": "P12345",
        "cifUrl": server.url + MODEL,
        "paeDocUrl": server.url + PAE,
    }
    server.pages = {
        "/download/1e10.cif.gz": ENTRY,
        "/api/P12345": json.dumps([isoform, own]).encode(),
        MODEL: as_mmcif(trace_bytes(helix(9), np.linspace(50, 98, 9))),
        PAE: json.dumps([{"predicted_aligned_error": np.full((9, 9), 3).tolist()}]).encode(),
    }
    monkeypatch.setenv("FOLDLENS_PDB_URL", f"{server.url}/download")
    monkeypatch.setenv("FOLDLENS_ALPHAFOLD_URL", f"{server.url}/api")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0, 0))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def test_what_counts_as_an_identifier():
    assert all(map(is_identifier, ["1e10", " 2XHE ", "pdb_00002xhe", "p00520", "A0A024R1R8"]))
    assert all(map(is_identifier, ["P04637-2", "AF-P00520-F1", "af-0000000066503175"]))
    assert not any(
        map(is_identifier, ["", "AF-123", "data", "2xhe.pdb", "../2xhe", "2xhe?x", "P00520/.."])
    )


def test_an_entry_is_fetched_once(server):
    path = fetch("1E10")
    assert [chain.name for chain in read_structure(path).chains] == ["A", "B"]
    assert fetch("pdb_00001e10") == path
    assert server.asked == ["/download/1e10.cif.gz"]


def test_a_prediction_comes_with_its_pae(server):
    chain = read_structure(fetch("p12345")).chain()
    assert chain.pae.tolist() == [[3] * 9] * 9
    assert chain.plddt[-1] == 98
    (item,) = find_items(["P12345"])
    assert read_item(item).chain().pae is not None
    assert server.asked == ["/api/P12345", MODEL, PAE]


def test_a_prediction_may_have_no_pae_but_a_failed_one_is_tried_again(server):
    server.pages[PAE] = 503
    with pytest.raises(FoldlensError, match="error 503"):
        fetch("P12345")
    server.pages[PAE] = 404
    assert read_structure(fetch("P12345")).chain().pae is None


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (404, "1E10 was not found in the PDB"),
        (500, "error 500"),
        ("silence", "timed out"),
        ((ENTRY[:50], len(ENTRY)), "broke off"),
        ((b"x", 10**10), "over the limit"),
        (b"<html>Sign in to this network</html>", "download of 1E10 cannot be read"),
    ],
)
def test_a_failure_is_plain_and_is_not_cached(page, message, server, monkeypatch, tmp_path):
    if page == "silence":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    server.pages["/download/1e10.cif.gz"] = page
    with pytest.raises(FoldlensError, match=message):
        fetch("1e10")
    assert not list(tmp_path.rglob("*"))


def test_offline_only_the_cache_works(server):
    cached = fetch("1e10")
    server.shutdown()
    server.server_close()
    assert fetch("1e10") == cached
    with pytest.raises(FoldlensError, match="you may be offline"):
        fetch("P12345")


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        (b"[]", "not found"),
        (b"<html>", "cannot be read"),
        (b"[{}]", "cannot be read"),
        (None, "cannot be read"),
    ],
)
def test_a_listing_that_names_no_download(listing, message, server, tmp_path):
    local = tmp_path / "local.cif"
    local.write_bytes(FILES["mmcif"])
    server.pages["/api/P12345"] = listing or json.dumps([{"cifUrl": local.as_uri()}]).encode()
    with pytest.raises(FoldlensError, match=message):
        fetch("P12345")


def test_cancelling_does_not_wait_for_the_server(server):
    server.pages["/download/1e10.cif.gz"] = "silence"

    def cancel_once_asked(done, total):
        if server.asked:
            raise Cancelled

    with pytest.raises(Cancelled):
        fetch("1e10", cancel_once_asked)


def test_an_entry_is_found_under_its_extended_name_alone(server):
    server.pages = {f"/download/pdb_{code}.cif.gz": ENTRY for code in ("00001e10", "1000axyz")}
    assert fetch("1E10").name == "1E10.cif.gz"
    assert fetch("pdb_1000axyz").name == "PDB_1000AXYZ.cif.gz"


def serve_fragments(server, spans, start="sequenceStart", end="sequenceEnd"):
    entries = []
    for name, (first, last) in spans.items():
        address = f"/files/{name}-model_v1.cif"
        server.pages[address] = as_mmcif(trace_bytes(helix(last - first + 1)))
        entry = {"modelEntityId": name, "uniprotAccession": "P12345", start: first, end: last}
        entries.append({**entry, "cifUrl": server.url + address, "paeDocUrl": ""})
        server.pages[f"/api/{name}"] = json.dumps(entries[-1:]).encode()
    server.pages["/api/P12345"] = json.dumps(entries).encode()


def residues(identifier):
    return len(read_structure(fetch(identifier)).chain())


@pytest.mark.parametrize(
    "fields", [("sequenceStart", "sequenceEnd"), ("uniprotStart", "uniprotEnd")]
)
def test_the_widest_fragment_is_taken_and_the_others_are_named(server, fields):
    other, widest = "AF-0000000000000001", "AF-0000000000000002"
    spans = {"AF-P12345-F1": (1, 8), "AF-P12345-F2": (5, 14), other: (50, 55), widest: (20, 39)}
    serve_fragments(server, spans | {"AF-0000000000000003": (22, 30)}, *fields)
    assert residues("P12345") == 20
    assert coverage_note("P12345") == (
        f"{widest} covers only residues 20–39 of P12345. AlphaFold DB also has "
        f"AF-P12345-F1 (1–8), AF-P12345-F2 (5–14), {other} (50–55)."
    )
    assert [residues(each.identifier) for each in fragments("P12345")] == [20, 8, 10, 6]
    server.asked.clear()
    assert (residues("P12345"), residues("AF-P12345-F2"), server.asked) == (20, 10, [])
    with pytest.raises(FoldlensError, match="F3 was not found"):
        fetch("AF-P12345-F3")


def test_a_whole_protein_needs_no_note(server):
    serve_fragments(server, {"AF-0000000000000001": (1, 9), "AF-P12345-F1": (1, 9)})
    assert fetch("P12345").name == "AF-P12345-F1-model_v1.cif"
    assert coverage_note("P12345") == coverage_note("1e10") == ""


def test_a_first_fragment_in_an_old_cache_gives_way_but_serves_offline(server, tmp_path):
    old = tmp_path / "foldlens/structures/P12345/AF-P12345-F1-model_v1.cif"
    old.parent.mkdir(parents=True)
    old.write_bytes(server.pages[MODEL])
    server.pages["/api/P12345"] = 503
    assert fetch("P12345") == old
    serve_fragments(server, {"AF-P12345-F1": (1, 9), "AF-0000000000000002": (20, 39)})
    assert residues("P12345") == 20


def test_a_busy_service_is_asked_again_no_sooner_than_it_says(server):
    server.pages["/download/1e10.cif.gz"] = [503, {"Retry-After": "1"}, 502, ENTRY]
    started = time.monotonic()
    assert fetch("1e10").is_file()
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(
    ("answers", "asked"),
    [
        ([500] * 9, 4),
        ([403] * 9, 1),
        ([{"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, ENTRY], 1),
    ],
)
def test_retries_end(server, answers, asked):
    server.pages["/download/1e10.cif.gz"] = answers
    with pytest.raises(FoldlensError, match="answered with error"):
        fetch("1e10")
    assert len(server.asked) == asked


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_certificate_is_trusted_only_through_the_store(server, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
    ]
    make += ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(make, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setenv("FOLDLENS_PDB_URL", server.url.replace("http", "https") + "/download")
    with pytest.raises(FoldlensError, match=r"does not trust the certificate of the PDB \(self"):
        fetch("1e10")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert fetch("1e10").is_file()
