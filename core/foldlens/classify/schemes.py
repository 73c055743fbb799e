"""The schemes of classification that Foldlens knows, one record each."""

from dataclasses import dataclass

from foldlens.classify.answer import CATH, SCOPE


@dataclass(frozen=True)
class Scheme:
    name: str
    levels: tuple[str, ...]
    """From the broadest to the deepest."""
    page: str
    """With a domain's identifier added, the address of its web page."""
    code_width: int
    """In digits: room enough to show a full code."""

    @property
    def key(self) -> str:
        """Its name in columns and file names."""
        return self.name.lower()

    @property
    def superfamily(self) -> int:
        """The index of that level. The one above it is the fold."""
        return self.levels.index("Superfamily")

    def shortfall(self, code: str) -> int:
        """How many levels above the superfamily a class lies."""
        return max(self.superfamily - code.count("."), 0)

    def reaches_fold(self, code: str) -> bool:
        return self.shortfall(code) <= 1


SCHEMES = (
    Scheme(
        CATH,
        ("Class", "Architecture", "Topology", "Superfamily"),
        "https://www.cathdb.info/domain/",
        12,
    ),
    Scheme(SCOPE, ("Class", "Fold", "Superfamily", "Family"), "https://scop.berkeley.edu/sid=", 9),
)


def scheme_named(name: str) -> Scheme | None:
    """None for a scheme that is a user's own."""
    return next((scheme for scheme in SCHEMES if scheme.name == name), None)
