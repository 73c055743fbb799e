"""Small made-up structures for tests."""

import numpy as np


def helix(count, origin=(0, 0, 0)):
    """The C-alphas of an ideal alpha helix."""
    turn = np.radians(100) * np.arange(count)
    return (
        np.column_stack([2.3 * np.cos(turn), 2.3 * np.sin(turn), 1.5 * np.arange(count)]) + origin
    )


def atom(
    name="CA",
    residue="ALA",
    number=1,
    xyz=(0, 0, 0),
    *,
    chain="A",
    code="",
    altloc="",
    b=20.0,
    segment="",
    element="",
    record="ATOM",
):
    """One PDB line. A name with its own spaces is kept as it is."""
    name = name if len(name) == 4 else f" {name:<3}"
    residue_and_chain = f"{residue:<4}{chain:1}" if len(residue) == 4 else f"{residue:>3}{chain:>2}"
    x, y, z = xyz
    return (
        f"{record:<6}    1 {name}{altloc:1}{residue_and_chain}{f'{number:>4}{code}':<5}   "
        f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}      {segment:<4}{element:>2}"
    )


def residue(name="ALA", number=1, xyz=(0, 0, 0), **fields):
    """A backbone and a C-beta around a C-alpha."""
    offsets = {"N": (-1.4, 0, 0), "CA": (0, 0, 0), "C": (1.4, 0, 0), "CB": (0, 1.5, 0)}
    return [atom(each, name, number, np.add(xyz, at), **fields) for each, at in offsets.items()]


def peptide(count=6, first=1, origin=(0, 0, 0), names=None, **fields):
    """The lines of a short helix."""
    names = names or ["ALA"] * count
    return [
        line
        for index, (name, xyz) in enumerate(zip(names, helix(len(names), origin), strict=True))
        for line in residue(name, first + index, xyz, **fields)
    ]


def pdb_bytes(*parts):
    """Lines, and lists of lines, as a file's content."""
    lines = [line for part in parts for line in ([part] if isinstance(part, str) else part)]
    return ("\n".join(lines) + "\n").encode()


def trace_bytes(ca, b=None, header=()):
    """A C-alpha trace as a PDB file."""
    b = np.zeros(len(ca)) if b is None else b
    return pdb_bytes(header, [atom(number=i + 1, xyz=ca[i], b=b[i]) for i in range(len(ca))], "END")


def chain_bytes(**chains):
    """Chains' C-alphas as a PDB file, each under the name that it is given here."""
    return pdb_bytes(
        [
            atom("CA", each.residue_names[row], each.numbers[row], xyz, chain=name, code=code)
            for name, each in chains.items()
            for row, (xyz, code) in enumerate(zip(each.ca, each.insertion_codes, strict=True))
        ]
    )
