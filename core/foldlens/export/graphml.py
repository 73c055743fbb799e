"""Contact networks as GraphML, for Cytoscape, Gephi and networkx."""

import io
from collections.abc import Sequence

import networkx as nx

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.text import UniqueNames, one_line
from foldlens.export.options import ExportOptions
from foldlens.export.palette import domain_colour
from foldlens.network.contacts import Contact, contact_network


def graphml(analyses: Sequence[ChainAnalysis], options: ExportOptions) -> bytes:
    """One graph, with nodes in sequence order. No edge joins two chains."""
    contact = Contact.HEAVY_ATOM if options.heavy_atom_contacts else Contact.C_ALPHA
    graph = nx.Graph(contact=str(contact), cutoff=float(options.cutoff))
    ids = UniqueNames()
    # With nothing but impossible chains, the first one says why there is no network.
    for analysis in [each for each in analyses if not each.chain.problem] or analyses:
        chain, partition = analysis.chain, analysis.split.partition
        network = contact_network(chain, contact, options.cutoff)
        domains, key = partition.domain_of.tolist(), one_line(chain.key)
        nodes = [ids.claim(f"{key}:{one_line(label)}") for label in chain.labels]
        for row, (node, domain) in enumerate(zip(nodes, domains, strict=True)):
            graph.add_node(
                node,
                chain=key,
                residue=one_line(chain.labels[row]),
                residue_name=one_line(str(chain.residue_names[row])),
                domain=one_line(partition.name(domain)) if domain >= 0 else "",
                colour=domain_colour(domain),
                **dict(zip("xyz", chain.ca[row].tolist(), strict=True)),
                **({} if chain.plddt is None else {"plddt": float(chain.plddt[row])}),
            )
        assert network.distances is not None
        for (a, b), distance in zip(network.edges.tolist(), network.distances, strict=True):
            between = domains[a] != domains[b] and min(domains[a], domains[b]) >= 0
            graph.add_edge(
                nodes[a], nodes[b], distance=round(float(distance), 3), between_domains=between
            )
    stream = io.BytesIO()
    nx.write_graphml_xml(graph, stream, named_key_ids=True)
    return stream.getvalue()
