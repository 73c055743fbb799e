from dataclasses import replace

import numpy as np
import pytest

from foldlens.analysis.chain import Domain
from foldlens.classify.answer import CATH, SCOPE, Answer, ClassProbability, Level, Status
from foldlens.classify.models import BUILT_IN
from foldlens.classify.schemes import scheme_named
from foldlens.domains.partition import Partition
from foldlens_app.gui.inspect.model.answer_wording import in_words
from foldlens_app.gui.inspect.model.documents import Verdicts


def answer(scheme, code, trusted, status=Status.CALLED, unknown=0.6, **more):
    """With the first `trusted` levels of `code` called."""
    levels = []
    for at, name in enumerate(scheme_named(scheme).levels):
        part = ".".join(code.split(".")[: at + 1])
        found = ClassProbability(
            part, f"Official {part}", 0.97 if at < trusted else 0.3, f"Name {part}"
        )
        levels.append(Level(name, (found,), 0 if at < trusted else unknown))
    call = levels[trusted - 1].classes[0] if trusted else None
    return Answer(scheme, tuple(levels), call, None, model=BUILT_IN, status=status, **more)


def words(*answers, fix=None):
    return in_words(Domain("D1", "1-99", 99, answers, fix=fix), answers[0])


def test_a_call_leads_with_its_familiar_name_and_says_why_it_stops():
    said = words(answer(CATH, "3.40.50.300", 3))
    assert (said.headline, said.official) == ("Name 3.40.50", "CATH 3.40.50 · Official 3.40.50")
    assert said.sentence == "97% likely to be in this topology. Its superfamily may be a new one."
    assert "too uncertain" in words(answer(CATH, "3.40.50.300", 3, unknown=0.1)).sentence


@pytest.mark.parametrize(
    ("trusted", "status", "unknown", "headline"),
    [
        (0, Status.NO_MATCH, 0.6, "Unlike anything known"),
        (0, Status.NO_MATCH, 0.1, "No confident call"),
        (0, Status.TOO_SHORT, 1, "Too short"),
        (1, Status.POORLY_PREDICTED, 0.6, "Poorly predicted"),
        (1, Status.TWO_DOMAINS, 0.6, "Looks like two domains"),
        (2, Status.HALF_A_DOMAIN, 0.6, "Looks like half a domain"),
    ],
)
def test_no_call_says_why(trusted, status, unknown, headline):
    assert words(answer(CATH, "1.10.8.10", trusted, status, unknown)).headline == headline


def test_a_users_model_says_none_of_these():
    level = Level("Class", (ClassProbability("PH", "", 0.01),), 0.99)
    stranger = Answer("mine", (level,), None, None, model="mine", status=Status.NO_MATCH)
    assert words(stranger).headline == "None of these"


def test_half_a_domain_says_so_and_what_the_whole_is():
    half = answer(CATH, "2.10.60.10", 1, Status.HALF_A_DOMAIN)
    said = words(half, answer(SCOPE, "g.7.1.1", 3, together_with=("D2",)))
    assert (said.headline, said.sentence) == ("Looks like half a domain", "With D2: Name g.7.1.")


def test_merged_lobes_are_called_what_scope_calls_them():
    cath, scope = answer(CATH, "1.10.510.10", 1, Status.TWO_DOMAINS), answer(SCOPE, "d.144.1.7", 3)
    said = words(cath, scope, fix=Partition.whole(99))
    assert (said.headline, "new" in said.sentence) == ("Name d.144.1", False)
    assert words(replace(scope, together_with=("D4",))).headline == "with D4: Name d.144.1"


def test_a_miscut_protease_is_named_and_mended(user, examples):
    user.open(examples / "4ZHL.cif.gz")
    state, panel = user.state, user.panels.classes
    panel.tabs.setCurrentIndex(1)
    assert panel.headline.text().startswith("with D2: Trypsin-like")
    state.edit("Merge", lambda now: Partition.whole(len(now)))
    user.wait()
    assert (panel.headline.text()[:12], panel.fix.isVisible()) == ("Trypsin-like", False)
    panel.tabs.setCurrentIndex(0)
    assert (panel.headline.text()[:12], "new" in panel.sentence.text()) == ("Trypsin-like", False)
    user.click(panel.fix)
    assert (state.settled.count, panel.fix.isVisible()) == (2, False)


def test_the_fix_is_one_click_and_never_undoes_a_later_edit(munc):
    state, panel, work = munc.state, munc.panels.classes, munc.state.work
    state.choose(0)
    found, settled = work.verdicts[BUILT_IN].found, state.settled

    def offer(fix):
        domains = (replace(found.domains[0], fix=Partition(fix)), *found.domains[1:])
        state.take_verdicts(
            {(work, BUILT_IN): Verdicts(work.decision, replace(found, domains=domains))}
        )

    offer(np.where(np.arange(len(settled)) < 50, 9, settled.domain_of))
    assert panel.fix.text() == "Split D1 in 2"
    offer(np.where(settled.domain_of == 2, 0, settled.domain_of))
    assert panel.fix.text() == "Join D1 with D3"
    munc.click(panel.fix)
    assert state.settled.count == 2
    state.step(back=True)
    munc.wait()
    offer(np.zeros(len(settled), int))
    state.edit("Remove", lambda now: Partition(np.where(now.domain_of == 2, -1, now.domain_of)))
    assert munc.panels.models.fix is None
