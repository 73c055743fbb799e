"""Where the parser's networks lie."""

from foldlens_resources import ROOT

FOLDER = ROOT / "models" / "parser"
ORDER = "order.onnx"
DOMAINS = "domains.onnx"
CHOOSER = "chooser.npz"
BLOCK = 6  # consecutive residues that the domain network treats as one node
