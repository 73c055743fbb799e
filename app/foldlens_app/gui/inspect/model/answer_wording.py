"""A domain's answer in plain words."""

from dataclasses import dataclass

from foldlens.analysis.chain import Domain
from foldlens.base.arrays import Indices
from foldlens.base.text import percent
from foldlens.classify.answer import Answer, ClassProbability, Status
from foldlens.classify.models import BUILT_IN
from foldlens.classify.schemes import SCHEMES, scheme_named
from foldlens_app.gui.inspect.model.documents import ChainWork
from foldlens_app.gui.inspect.model.inspection import Inspection

_REASONS = {
    Status.TOO_SHORT: "It has too few residues to compare with known domains.",
    Status.TOO_LONG: "It has too many residues to compare with known domains.",
    Status.POORLY_PREDICTED: "Its pLDDT is low, so its shape may not be real.",
    Status.TWO_DOMAINS: "Its parts match known domains better than the whole does.",
    Status.HALF_A_DOMAIN: "It matches a known domain better when more is added to it.",
}
_OTHER_CUTS = {Status.TWO_DOMAINS: "cuts it in two", Status.HALF_A_DOMAIN: "takes it for a part"}


@dataclass(frozen=True)
class Words:
    headline: str
    sentence: str
    """How far the headline can be trusted, or why there is no call."""
    call: ClassProbability | None = None
    """The class that the headline names."""
    official: str = ""
    """Its scheme, code and official name."""


def words_for(state: Inspection, rows: Indices, work: ChainWork | None = None) -> Words | None:
    """By the model and scheme on show. None until the model has looked at the domain."""
    work = work or state.work
    verdict, answer = work and work.verdict(state.source[0], rows), state.answer(rows, work)
    if isinstance(verdict, Domain) and answer is not None:
        return in_words(verdict, answer)
    if answer and answer.call and answer.call in answer.levels[-1].classes:
        return _call(answer, "")  # an early answer this sure is not going to change
    return Words("Not classified", verdict) if isinstance(verdict, str) else None


def in_words(domain: Domain, answer: Answer) -> Words:
    """One of a domain's answers. The first scheme's gives way to another that can say more."""
    lead = domain.lead if answer.scheme == SCHEMES[0].name else None
    if lead and lead is not answer and lead.status is Status.CALLED:
        if answer.status is Status.HALF_A_DOMAIN and lead.together_with and lead.call:
            whole = f"With {', '.join(lead.together_with)}: {class_name(lead.call)}."
            return Words(answer.status.capitalize(), whole)
        why = f"stops at “{class_name(answer.call)}”" if answer.call else "has no call"
        why = _OTHER_CUTS.get(answer.status, why)
        return _call(lead, f"{answer.scheme} {why}.")
    reason = answer.problem or _REASONS.get(answer.status, "")
    if reason and not _reaches_fold(answer):
        return Words(answer.status.capitalize() or "Not classified", reason)
    if answer.call is not None:
        return _call(
            answer, f"{answer.status.capitalize()}. {reason}" if reason else _why_no_deeper(answer)
        )
    leader = next(iter(answer.levels[0].classes), None)
    guess = (
        f" The likeliest is {class_name(leader)}, at {percent(leader.probability)}."
        if leader
        else ""
    )
    if answer.status is Status.NO_MATCH and answer.model != BUILT_IN:
        return Words("None of these", "It is unlike every structure that this model learned from.")
    if answer.status is Status.NO_MATCH and answer.levels[len(answer.levels) // 2].unknown > 0.5:
        return Words("Unlike anything known", f"No known domain matches it.{guess}")
    return Words("No confident call", f"No class is likely enough to name.{guess}")


def class_name(chosen: ClassProbability) -> str:
    return chosen.familiar or chosen.name or chosen.code


def _call(answer: Answer, remark: str) -> Words:
    call = answer.call
    assert call is not None
    level, others = answer.levels[_depth(answer)].name.lower(), ", ".join(answer.together_with)
    known = scheme_named(answer.scheme) is not None
    sentence = f"{percent(call.probability)} likely to be in this {level}."
    if others:
        sentence += f" {answer.scheme} takes it as one domain with {others}."
    return Words(
        f"with {others}: " * bool(others) + class_name(call),
        f"{sentence} {remark}".strip(),
        call,
        " · ".join(filter(None, [f"{answer.scheme} {call.code}", call.name])) * known,
    )


def _depth(answer: Answer) -> int:
    return next(at for at, level in enumerate(answer.levels) if answer.call in level.classes)


def _reaches_fold(answer: Answer) -> bool:
    scheme = scheme_named(answer.scheme)
    return answer.call is not None and (not scheme or scheme.reaches_fold(answer.call.code))


def _why_no_deeper(answer: Answer) -> str:
    for below in answer.levels[_depth(answer) + 1 :][:1]:
        known = max((each.probability for each in below.classes), default=0)
        doubt = "may be a new one" if below.unknown > known else "is too uncertain to call"
        return f"Its {below.name.lower()} {doubt}."
    return ""
