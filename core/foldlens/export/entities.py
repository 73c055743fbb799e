"""mmCIF's account of a model's molecules: their labels, entities and places in a sequence."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product
from string import ascii_uppercase

import gemmi

from foldlens.structure.amino_acids import three_letters
from foldlens.structure.chain import Chain

_MOST_MUTATED = 0.1
_MOST_SKIPPED = 500
_POLYMER, _WATER = gemmi.EntityType.Polymer, gemmi.EntityType.Water


def spare_labels(taken: set[str]) -> Iterator[str]:
    """A, B… Z, AA, AB…, but for those that are taken."""
    words = ("".join(x) for size in count(1) for x in product(ascii_uppercase, repeat=size))
    return (word for word in words if word not in taken)


def describe_molecules(
    built: gemmi.Structure, proteins: Mapping[str, Chain], for_mmcif: bool
) -> dict[str, str]:
    """Complete a structure whose proteins have these labels. Gives the entities' names, by id.

    It comes with the header's entities, whose `subchains` are the authors' names for chains.
    """
    built.add_entity_types(overwrite=False)
    _label_the_rest(built, spare_labels(set(proteins)))
    polymers = {
        span.subchain_id(): (chain.name, span)
        for model in reversed(built)
        for chain in model
        if (span := chain.get_polymer())
    }
    listed = {name: at for at, each in enumerate(built.entities) for name in each.subchains}
    stale = len(built.entities)
    for number, (label, (written, span)) in enumerate(polymers.items()):
        name = proteins[label].name if label in proteins else written
        built.entities.append(built.entities[listed[name]] if name in listed else gemmi.Entity(""))
        entity = built.entities[-1]
        entity.name, entity.subchains = f"polymer {number}", [label]
        entity.entity_type, entity.polymer_type = _POLYMER, span.check_polymer_type()
        if label in proteins and entity.polymer_type == gemmi.PolymerType.Unknown:
            entity.polymer_type = gemmi.PolymerType.PeptideL
    del built.entities[:stale]
    _number_residues(built, [span for _, span in polymers.values()], proteins)
    if for_mmcif:
        _list_what_is_there(built, [span for _, span in polymers.values()], proteins)
    built.deduplicate_entities()
    built.ensure_entities()
    names = {}
    for number, entity in enumerate(built.entities, start=1):
        entity.name = str(number)
        chain = proteins.get(entity.subchains[0])
        names[entity.name] = chain.molecule if chain else ""
    return names


def _label_the_rest(built: gemmi.Structure, spare: Iterator[str]) -> None:
    """gemmi's own labels start with the author's name, which may be blank, shared or `_`."""
    labels: dict[tuple[object, ...], str] = {}
    for model in built:
        for place, chain in enumerate(model):
            if chain[0].subchain:
                continue
            for at, residue in enumerate(chain):
                kind = residue.entity_type
                key = (place, kind) if kind in (_POLYMER, _WATER) else (place, at, residue.name)
                residue.subchain = labels.get(key) or labels.setdefault(key, next(spare))


def _number_residues(
    built: gemmi.Structure, spans: Sequence[gemmi.ResidueSpan], proteins: Mapping[str, Chain]
) -> None:
    """A listed sequence that does not fit gives way to our own reading of it, and that to none."""
    doubtful = list(zip(built.entities, spans, strict=True))
    for is_last_try in (False, True):
        if not any(entity.full_sequence for entity, _ in doubtful):
            return
        built.assign_label_seq_id(force=True)
        doubtful = [(entity, span) for entity, span in doubtful if not _fit(entity, span)]
        for entity, span in doubtful:
            chain = None if is_last_try else proteins.get(span.subchain_id())
            entity.full_sequence = list(map(three_letters, chain.full_sequence if chain else ""))


def _list_what_is_there(
    built: gemmi.Structure, spans: Sequence[gemmi.ResidueSpan], proteins: Mapping[str, Chain]
) -> None:
    """mmCIF wants a sequence of every polymer. Numbers that a protein skips become UNK."""
    places: dict[str, dict[str, int]] = {}
    for entity, span in zip(built.entities, spans, strict=True):
        if entity.full_sequence:
            continue
        label, sequence, last = span.subchain_id(), list[str](), None
        own = places[label] = {}
        for residue in span:
            seqid = residue.seqid
            if (at := own.get(key := str(seqid))) is not None:  # two kinds of residue in one place
                sequence[at - 1] += f",{residue.name}"
                continue
            skipped = 0 if last is None or seqid.num is None else seqid.num - last - 1
            sequence += ["UNK"] * skipped * (label in proteins and skipped < _MOST_SKIPPED)
            sequence.append(residue.name)
            own[key], last = len(sequence), seqid.num
        entity.full_sequence = sequence
    for span in (each for model in built for chain in model if (each := chain.get_polymer())):
        if own := places.get(span.subchain_id(), {}):
            for residue in span:
                residue.label_seq = own.get(str(residue.seqid))


def _fit(entity: gemmi.Entity, span: gemmi.ResidueSpan) -> bool:
    """Whether every residue has its place in the sequence, once a few mutations are put in."""
    sequence = entity.full_sequence
    if not sequence:
        return True
    found = [(residue.label_seq, residue.name) for residue in span]
    if not all(map(str.isalnum, ",".join(sequence).split(","))) or not all(at for at, _ in found):
        return False
    mutated = {at: name for at, name in found if at and name not in sequence[at - 1].split(",")}
    entity.full_sequence = [mutated.get(at, name) for at, name in enumerate(sequence, start=1)]
    return len(mutated) <= _MOST_MUTATED * len(found)
