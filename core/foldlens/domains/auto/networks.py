"""Where the parser's networks lie."""

from foldlens_resources import ROOT

FOLDER = ROOT / "models" / "parser"
ORDER = "order.onnx"
DOMAINS = "domains.onnx"
HELD_OUT = "held-out.onnx"  # the domain network, without the chains that it is measured on
BLOCK = 6  # consecutive residues that the domain network treats as one node
