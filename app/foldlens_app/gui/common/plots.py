"""A pyqtgraph plot that follows the theme."""

from typing import Any

import pyqtgraph as pg

from foldlens_app.gui.common import theme

# Column-major, the default, would transpose every matrix. Numba would compile on first paint.
pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, useNumba=False)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """pyqtgraph reads titles, axis labels and legends as HTML: escape users' text for those."""

    def __init__(self, **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self.getPlotItem().hideButtons()
        self._follow_theme()
        theme.changed.connect(self._follow_theme)

    def _follow_theme(self) -> None:
        colours = theme.colours()
        self.setBackground(colours.surface)
        for side in ("left", "bottom", "right", "top"):
            axis = self.getPlotItem().getAxis(side)
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)
