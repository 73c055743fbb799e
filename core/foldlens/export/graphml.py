"""Contact networks as GraphML, for Cytoscape, Gephi and networkx.

The lines are formatted directly: a tree of elements costs many times what the analysis does.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from html import escape

import numpy as np

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.interfaces import analysed_interfaces
from foldlens.base.text import UniqueNames, one_line
from foldlens.domains.partition import UNASSIGNED
from foldlens.export.options import ExportOptions
from foldlens.export.palette import analysis_colours
from foldlens.network.contacts import TOUCHING, Contact, complex_network
from foldlens.structure.reading import Structure

type Columns = Mapping[str, Sequence[object]]
"""Each attribute's values, in which None stands for no value."""

_TYPES = {
    "double": ("cutoff", "x", "y", "z", "plddt", "distance", "pae", "strength"),
    "long": ("residues", "contacts"),
    "boolean": ("between_domains", "between_chains"),
}
_TYPE_OF = {name: kind for kind, names in _TYPES.items() for name in names}


def graphml(
    structure: Structure, analyses: Sequence[ChainAnalysis], options: ExportOptions
) -> bytes:
    """One graph of all the chains, with a node for each residue or for each domain."""
    # With nothing but impossible chains, the first one says why there is no network.
    analyses = [each for each in analyses if not each.chain.problem] or analyses
    if options.domain_nodes:
        return _domain_graph(structure, analyses)
    return _residue_graph(analyses, options)


def _residue_graph(analyses: Sequence[ChainAnalysis], options: ExportOptions) -> bytes:
    contact = Contact.HEAVY_ATOM if options.heavy_atom_contacts else Contact.C_ALPHA
    chains = [each.chain for each in analyses]
    network = complex_network(chains, contact, options.cutoff)
    nodes: dict[str, list[object]] = {}
    for analysis, colours in zip(analyses, analysis_colours(analyses), strict=True):
        chain, partition = analysis.chain, analysis.split.partition
        names, domains = [*map(partition.name, range(partition.count)), ""], partition.domain_of
        for name, values in {
            "chain": [chain.key] * len(chain),
            "residue": chain.labels,
            "residue_name": chain.residue_names.tolist(),
            "domain": [names[each] for each in domains.tolist()],
            "colour": [colours[each] for each in domains.tolist()],
            **dict(zip("xyz", chain.ca.T.tolist(), strict=True)),
            "plddt": [None] * len(chain) if chain.plddt is None else chain.plddt.round(2).tolist(),
        }.items():
            nodes.setdefault(name, []).extend(values)
    chain_of = np.repeat(range(len(chains)), [len(chain) for chain in chains])[network.edges]
    domain_of = np.concatenate([each.split.partition.domain_of for each in analyses])[network.edges]
    across = chain_of[:, 0] != chain_of[:, 1]
    between = (across | (domain_of[:, 0] != domain_of[:, 1])) & (domain_of >= 0).all(axis=1)
    assert network.distances is not None
    edges = {
        "distance": network.distances.round(3).tolist(),
        "between_domains": between.tolist(),
        "between_chains": across.tolist(),
    }
    ids = (f"{chain.key}:{label}" for chain in chains for label in chain.labels)
    about: Columns = {"contact": [str(contact)], "cutoff": [float(options.cutoff)]}
    return _document(about, ids, nodes, network.edges.tolist(), edges)


def _domain_graph(structure: Structure, analyses: Sequence[ChainAnalysis]) -> bytes:
    keys = {each.chain.key for each in analyses}
    found = analysed_interfaces(structure, analyses)
    found = [each for each in found if {each.a.chain.key, each.b.chain.key} <= keys]
    touched = {(side.chain.key, side.domain) for each in found for side in (each.a, each.b)}
    places: dict[tuple[str, int], int] = {}
    nodes: dict[str, list[object]] = {}
    ids = []
    for analysis, colours in zip(analyses, analysis_colours(analyses), strict=True):
        chain, partition = analysis.chain, analysis.split.partition
        for index, domain in [*enumerate(analysis.domains), (UNASSIGNED, None)]:
            if domain or (chain.key, index) in touched:
                rows, places[chain.key, index] = partition.rows(index), len(places)
                ids.append(f"{chain.key}:{f'D{index + 1}' if domain else 'none'}")
                for name, value in {
                    "chain": chain.key,
                    "molecule": chain.molecule,
                    "domain": domain.name if domain else "",
                    "name": domain.familiar if domain else "",
                    "chopping": domain.chopping if domain else "",
                    "residues": len(rows),
                    "colour": colours[index],
                    **dict(zip("xyz", chain.ca[rows].mean(axis=0).round(3).tolist(), strict=True)),
                    "plddt": None if chain.plddt is None else round(chain.plddt[rows].mean(), 1),
                }.items():
                    nodes.setdefault(name, []).append(value)
    pairs = [[places[side.chain.key, side.domain] for side in (each.a, each.b)] for each in found]
    edges: Columns = {
        "contacts": [each.contacts for each in found],
        "strength": [round(each.strength, 2) for each in found],
        "residues_a": [each.a.residues for each in found],
        "residues_b": [each.b.residues for each in found],
        "pae": [each.pae and round(each.pae, 1) for each in found],
        "packing": [each.packing.value for each in found],
        "between_chains": [each.a.chain is not each.b.chain for each in found],
    }
    about: Columns = {"contact": [str(Contact.HEAVY_ATOM)], "cutoff": [TOUCHING]}
    return _document(about, ids, nodes, pairs, edges)


def _document(
    about: Columns,
    ids: Iterable[str],
    nodes: Columns,
    pairs: Sequence[Sequence[int]],
    edges: Columns,
) -> bytes:
    unique = UniqueNames()
    names = [_text(unique.claim(one_line(each))) for each in ids]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(
            f'<key id="{name}" for="{scope}" attr.name="{name}" '
            f'attr.type="{_TYPE_OF.get(name, "string")}"/>'
            for scope, columns in (("graph", about), ("node", nodes), ("edge", edges))
            for name, values in columns.items()
            if any(each is not None for each in values)
        ),
        '<graph edgedefault="undirected">',
        *_data(about),
        *(f'<node id="{n}">{data}</node>' for n, data in zip(names, _data(nodes), strict=True)),
        *(
            f'<edge source="{names[a]}" target="{names[b]}">{data}</edge>'
            for (a, b), data in zip(pairs, _data(edges), strict=True)
        ),
        "</graph>\n</graphml>\n",
    ]
    return "\n".join(lines).encode()


def _data(columns: Columns) -> Iterable[str]:
    """The attributes of each node or edge."""
    return map("".join, zip(*(_cells(*each) for each in columns.items()), strict=True))


def _cells(name: str, values: Sequence[object]) -> Iterable[str]:
    @cache  # most values recur
    def cell(value: object) -> str:
        text = str(value).lower() if name in _TYPE_OF else _text(str(value))
        return "" if value is None else f'<data key="{name}">{text}</data>'

    return map(cell, values)


def _text(text: str) -> str:
    return escape(one_line(text))
