"""Redraw the manual's pictures of Train: python tests/screenshots/train.py"""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from stage import pause, shoot, staged_window

from foldlens.classify.models import PAPER
from foldlens_app.gui.common import theme


def draw(window):
    from foldlens_app.gui.common.model_card import show_model_card
    from foldlens_app.gui.window import TRAIN

    window.go_to(TRAIN)
    while window.train is None:
        pause(50)
    results = window.train.results
    window.train.example.click()
    while window.train.busy or not results.results:
        pause(50)
    view = results.confusion.view
    cell = view.cell_rect(2, 3).center().toPoint()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    shoot(window, "train.png")
    theme.apply("Dark")
    dialog = show_model_card(window, PAPER)
    dialog.choice.setCurrentIndex(dialog.choice.currentIndex() + 1)
    dialog.panel.shares.click()
    shoot(dialog, "model-card.png")


if __name__ == "__main__":
    with staged_window() as staged:
        draw(staged)
