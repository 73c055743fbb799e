from foldlens.base import progress


def test_time_left_ignores_the_start_and_begins_again_on_a_second_pass(monkeypatch):
    now = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    left, phrases = progress.TimeLeft(), []
    for now, share in [(1, 0), (2, 0.5), (3.5, 0.51), (12, 0.6), (13, 0.1), (23, 0.2)]:  # noqa: B007
        phrases.append(left.phrase(share))
    assert phrases == ["", "", "", ", about 40 s left", "", ", about 1 min left"]
