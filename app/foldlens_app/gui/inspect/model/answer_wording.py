"""A classifier's answer in plain words."""

from foldlens.base.text import percent
from foldlens.classify.answer import Answer, ClassProbability


def class_name(chosen: ClassProbability) -> str:
    return f"{chosen.code}  {chosen.name}".strip()


def call_in_words(answer: Answer) -> tuple[str, str]:
    """A headline, and a sentence on how far the answer can be trusted."""
    call = answer.call
    if answer.problem or not answer.levels[0].classes:
        why = answer.problem or "It is too small or too large to compare with known domains."
        return "Not classified", why
    if call is None:
        leader = answer.levels[0].classes[0]
        guess = f"The likeliest is {leader.name or leader.code}, at {percent(leader.probability)}."
        if answer.levels[len(answer.levels) // 2].unknown > 0.5:
            return "Unlike anything known", f"No known class fits well enough to name. {guess}"
        return "No confident call", f"No class is likely enough to name. {guess}"
    depth = next(
        (
            index
            for index, level in enumerate(answer.levels)
            if any(each.code == call.code for each in level.classes)
        ),
        len(answer.levels) - 1,
    )
    level = answer.levels[depth].name.lower()
    sentence = f"{percent(call.probability)} likely to be in {level} {call.code}."
    if depth + 1 < len(answer.levels):
        below = answer.levels[depth + 1]
        known = max((each.probability for each in below.classes), default=0)
        doubt = "may be a new one" if below.unknown > known else "is too uncertain to call"
        sentence += f" Its {below.name.lower()} {doubt}."
    return call.familiar or call.name or _nearest_name(answer, depth) or call.code, sentence


def _nearest_name(answer: Answer, depth: int) -> str:
    """Many superfamilies have no name. Use that of the nearest level above that has."""
    assert answer.call is not None
    for level in reversed(answer.levels[:depth]):
        for each in level.classes:
            if each.name and answer.call.code.startswith(f"{each.code}."):
                return each.name
    return ""
