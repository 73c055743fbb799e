"""Give every class of CATH and SCOPe a short familiar name.

    python -m foldlens.training.names CORPUS

A name is the first sound one of: the model-labelled table's; the class's own, unless CATH merely
took it from a first member; that of the SCOPe or ECOD class that holds the same domains; its
parent's.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from foldlens.base.output import write_file
from foldlens.base.tables import Row, read_table
from foldlens.classify.hierarchy import ancestor, depth, in_natural_order
from foldlens.classify.names import FOLDER, LONGEST

_SHORT = 52
_SAME_RESIDUES = 0.7
_PLACE_IN_ENTRY = re.compile(
    r"[;,.]?\s*\b([Cc]hains?\b[: ]*[A-Z0-9]?\s*([,;.]|$)|"
    r"(subunit [A-Z]\b|[Dd]omains? (\d|I+\b))).*|;.*"
)
_SAYS_NOTHING = re.compile(
    r"hypothetical|uncharacteri[sz]ed|unknown function|predicted|structural genomics|"
    r"automated matches|not a true|\bbin$|de novo|mutant|_\w|^domain",
    re.IGNORECASE,
)
_REWORDINGS = {
    r"\s*\((Pfam|from|Fragment)[^)]*\)": "",
    r'"|\.$': "",
    r"\s+": " ",
    r"\s*-\s*like|(?<=\w) like\b": "-like",
    r"[ ,]*\b[Ss]uperfamily\b": "",
    r"\b([CN]) ?-? ?[Tt]erminal": r"\1-terminal",
    r"\bDomain\b": "domain",
    r"(?i)^(hypothetical|uncharacteri[sz]ed|putative) protein (\w+)$": r"\2-like",
    r"(?<=\d);(?=\d)": ",",
    r"; ?": ", ",
    r"-related$": "-like",
    r"^HTH$": "Helix-turn-helix domain",
    r"^SH3$": "SH3-like barrel domain",
    r"^Domain (of|from) (.*)": r"\2 domain",
    r"(?i)^(putative|probable|predicted) |^'|, putative$": "",
}
_SHORTENINGS = {
    r"\s\([^()]*\)(?![\w-])": "",
    r"^([CN]-terminal) (sub)?domain (of|in) (the )?(.*)": r"\5 \1 domain",
    r"-terminal (sub)?domain(-like)?": "-terminal",
    r"^(?=.{68})(.{24,}), [^,]*$": r"\1",  # only in the last resort
}
_KEEPS_ITS_CASE = re.compile(r"[a-z]{1,3}[A-Z0-9]")


class Wording:
    """Knows which words exist, so as to spot a name that has lost its first letter."""

    def __init__(self, sound_names: Iterable[str]) -> None:
        self._words = {word for name in sound_names for word in _words(name)}

    def first_sound(self, names: Iterable[str], spare: int = 0) -> str:
        """A short one if there is any. A long name is better than one that is cut off."""
        choices = product((_SHORT - spare, LONGEST - spare), names)
        return next(filter(None, (self._tidy(name, room) for room, name in choices)), "")

    def _tidy(self, name: str, room: int) -> str:
        for pattern, instead in _REWORDINGS.items():
            name = re.sub(pattern, instead, name).strip(" ,")
        for pattern, instead in _SHORTENINGS.items():
            name = re.sub(pattern, instead, name) if len(name) > room else name
        unsound = _SAYS_NOTHING.search(name) or name.count("(") != name.count(")")
        if unsound or not 2 < len(name) <= room:
            return ""
        if not name[0].islower() or _KEEPS_ITS_CASE.match(name):
            return name
        return name[0].upper() + name[1:] if _words(name)[0] in self._words else ""


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", name.lower())


def _stem(name: str) -> str:
    return re.sub(r"( ((sub)?domains?|fold|family|proteins?|motif))+(?=(-like)?$)", "", name)


def _as_fold(name: str) -> str:
    return name if name.endswith("fold") else re.sub(r"[ -]fold\b", "", _stem(name)) + " fold"


def scope_names(
    official: Mapping[str, str], chosen: Mapping[str, str], wording: Wording
) -> dict[str, str]:
    names: dict[str, str] = {}
    for code in in_natural_order(official):
        parent, is_fold = names.get(ancestor(code, depth(code) - 1), ""), depth(code) == 2
        first_member = [chosen.get(f"{code}.1", ""), official.get(f"{code}.1", "")] * is_fold
        own = wording.first_sound([official[code], *first_member], len(" fold") * is_fold)
        if own:
            name = _as_fold(own) if is_fold else own
        elif depth(code) == 4:
            name = parent
        else:
            name = f"{_stem(parent)} fold" if is_fold else _member_of(parent)
        names[code] = chosen.get(code, name)
    return names


def _member_of(parent: str) -> str:
    """For a superfamily that nobody has named."""
    stem = _stem(parent)
    like = stem if "-like" in stem else f"{stem}-like"
    return f"{like} domain" if len(f"{like} domain") <= LONGEST else like


def cath_names(
    official: Mapping[str, str],
    chosen: Mapping[str, str],
    wording: Wording,
    borrowed: Mapping[str, list[str]],
    sizes: Counter[str],
) -> dict[str, str]:
    """`borrowed` has other schemes' names for each superfamily, and `sizes` its sequence groups."""

    def candidates(code: str) -> Iterator[str]:
        own, topology = official.get(code, ""), official.get(ancestor(code, 3), "")
        bare = _PLACE_IN_ENTRY.sub("", own)
        inherited = _words(bare) == _words(_PLACE_IN_ENTRY.sub("", topology))
        if bare == own and not inherited:
            yield own
        yield from borrowed.get(code, ())
        if bare and (not inherited or code == members[ancestor(code, 3)][0]):
            yield bare if bare == own else f"{_stem(bare)} domain"

    members = defaultdict(list)
    for code in in_natural_order([*official, *sizes]):
        if depth(code) == 4:
            members[ancestor(code, 3)].append(code)
    names = dict(chosen)
    for topology in {*members, *(code for code in official if depth(code) == 3)}:
        own = {
            code: chosen.get(code) or wording.first_sound(candidates(code))
            for code in members[topology]
        }
        largest = sorted(own, key=lambda code: -sizes[code])[:1]
        bare = _PLACE_IN_ENTRY.sub("", official.get(topology, ""))
        options = [
            *(_stem(own[code]) for code in largest),
            bare,
            _stem(chosen[ancestor(topology, 2)]),
        ]
        fold = names.setdefault(topology, _as_fold(wording.first_sound(options, len(" fold"))))
        names |= {code: name or _member_of(fold) for code, name in own.items()}
    return names


def same_domains(cath: Iterable[Row], scope: Iterable[Row]) -> dict[str, tuple[str, bool]]:
    """For a CATH superfamily, the SCOPe one that holds most of its domains, and if as a whole."""
    by_chain = defaultdict(list)
    for row in scope:
        by_chain[row["file"], row["chain"]].append((_numbers(row), ancestor(row["label"], 3)))
    votes: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for row in cath:
        ours = _numbers(row)
        for theirs, code in by_chain[row["file"], row["chain"]]:
            if (shared := len(ours & theirs)) > _SAME_RESIDUES * len(ours):
                votes[row["label"]][code, shared > _SAME_RESIDUES * len(theirs)] += 1
    return {
        code: counts.most_common(1)[0][0]
        for code, counts in votes.items()
        if 2 * max(counts.values()) >= counts.total()
    }


def _numbers(row: Row) -> set[int]:
    ends = re.findall(r"(-?\d+)[A-Za-z]?-(-?\d+)", row["chopping"])
    return {number for first, last in ends for number in range(int(first), int(last) + 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus

    def rows(stem: str, column: str = "label") -> tuple[Row, ...]:
        return read_table(corpus / f"{stem}.tsv", [column]).rows

    cath, scope, ecod = (
        {row["label"]: row["name"] for row in rows(f"{each}-names")}
        for each in ("cath", "scope", "ecod")
    )
    labelled = read_table(FOLDER / "model-labelled.tsv", ["code", "name"]).rows
    chosen = {row["code"]: row["name"] for row in labelled}
    wording = Wording([*scope.values(), *ecod.values(), *chosen.values()])
    tables = {"scope": scope_names(scope, chosen, wording)}

    domains = [*rows("cath"), *(row for row in rows("predicted-domains") if row["source"] == "ted")]
    sizes = Counter(label for label, _ in {(row["label"], row["group"]) for row in domains})
    borrowed = defaultdict(list)
    for code, (other, whole) in same_domains(rows("cath"), rows("scope")).items():
        if name := wording.first_sound([chosen.get(other, ""), scope[other]]):
            borrowed[code].append(name if whole else f"{_stem(name)} subdomain")
    for row in rows("cath-to-ecod", "cath"):
        if 2 * int(row["domains"]) > int(row["of"]):
            borrowed[row["cath"]].append(ecod[row["ecod"]])
    of_cath = {code: name for code, name in chosen.items() if code[0].isdigit()}
    tables["cath"] = cath_names(cath, of_cath, wording, borrowed, sizes)

    for scheme, names in tables.items():
        lines = (f"{code}\t{names[code]}\n" for code in in_natural_order(names))
        write_file(FOLDER / f"{scheme}.tsv", "code\tname\n" + "".join(lines))


if __name__ == "__main__":
    main()
