"""A report's panels as a PNG, SVG or PDF picture, drawn without pyplot and its global state."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symbayes.render.characters import printable, wrapped
from symbayes.report import Panel, Surface

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_GREY = "#555555"
_STYLES: dict[str, dict[str, Any]] = {
    "solid": {"linewidth": 2},
    "dashed": {"linestyle": "--", "linewidth": 1.6},
    "dotted": {"linestyle": ":", "linewidth": 1.8},
    "points": {"linestyle": "", "marker": "o", "markersize": 4},
}
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
_INCHES = (5.6, 4.0)

Legend = list[tuple[Any, str]]


def picture(panels: Sequence[Panel], format: str) -> bytes:
    file = BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box, which says as much
        figure(panels).savefig(file, format=format, dpi=160, metadata=_UNDATED.get(format))
    return file.getvalue()


def figure(panels: Sequence[Panel]) -> Figure:
    columns = 1 if len(panels) == 1 else 2
    rows = ceil(len(panels) / columns)
    sheet = Figure(figsize=(_INCHES[0] * columns, _INCHES[1] * rows), layout="constrained")
    for i, panel in enumerate(panels):
        _draw(sheet.add_subplot(rows, columns, i + 1), panel)
    return sheet


def _literal(text: str, width: int = 56) -> str:
    """Text that matplotlib does not read as mathematics."""
    return "\n".join(wrapped(printable(text), width)).replace("$", r"\$")


def _draw(axes: Axes, panel: Panel) -> None:
    axes.set_title(_literal(panel.title), loc="left", fontsize=11)
    axes.set(xlabel=_literal(panel.x_label), ylabel=_literal(panel.y_label, 44))
    axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
    axes.spines[["top", "right"]].set_visible(False)
    if panel.surface:
        _surface(axes, panel.surface)
    legend = _curves(axes, panel) + _bars(axes, panel)
    _marks(axes, panel)
    if labelled := [(handle, _literal(label, 40)) for handle, label in legend if label]:
        handles, labels = zip(*labelled, strict=True)
        axes.legend(handles, labels, fontsize=9, framealpha=0.85, edgecolor="none")


def _curves(axes: Axes, panel: Panel) -> Legend:
    groups: dict[str | int, int] = {}
    legend: Legend = []
    for i, curve in enumerate(panel.curves):
        colour = _COLOURS[groups.setdefault(curve.group or i, len(groups)) % len(_COLOURS)]
        x, y = np.array(curve.x), np.array(curve.y)
        legend.append((axes.plot(x, y, color=colour, **_STYLES[curve.style])[0], curve.label))
        if curve.shaded:
            lo, hi = np.clip(curve.shaded, x.min(), x.max())
            under = np.concatenate([[lo], x[(lo < x) & (x < hi)], [hi]])
            axes.fill_between(under, np.interp(under, x, y), color=colour, alpha=0.18, linewidth=0)
    if panel.curves and not panel.surface:
        if all(curve.style != "points" for curve in panel.curves):
            axes.margins(x=0)
        if not panel.log_y and not any(y < 0 for curve in panel.curves for y in curve.y):
            axes.set_ylim(bottom=0)
    return legend


def _surface(axes: Axes, surface: Surface) -> None:
    z = np.ma.masked_invalid(surface.z)
    filled = axes.contourf(surface.x, surface.y, z, levels=10, cmap="Blues")
    axes.contour(filled, colors=_GREY, linewidths=0.4)
    axes.figure.colorbar(filled, ax=axes, label=_literal(surface.label, 44))


def _bars(axes: Axes, panel: Panel) -> Legend:
    categories = list(dict.fromkeys(category for category, _, _ in panel.bars))
    series = list(dict.fromkeys(name for _, name, _ in panel.bars))
    legend: Legend = []
    for i, name in enumerate(series):
        width = 0.8 / len(series)
        places = [categories.index(c) - 0.4 + (i + 0.5) * width for c, s, _ in panel.bars if s == name]
        heights = [height for _, s, height in panel.bars if s == name]
        bars = axes.bar(places, heights, 0.92 * width, color=_COLOURS[i % len(_COLOURS)])
        if len(panel.bars) <= 12:
            axes.bar_label(bars, fmt="%.3g", fontsize=8, padding=2)
        legend.append((bars, name))
    if categories:
        axes.margins(y=0.2)
        axes.set_xticks(
            range(len(categories)), [_literal(c, max(48 // len(categories), 8)) for c in categories]
        )
    return legend


def _marks(axes: Axes, panel: Panel) -> None:
    stroke: dict[str, Any] = {"color": _GREY, "linewidth": 0.8, "linestyle": (0, (4, 3))}
    words: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8, "color": _GREY, "ha": "right"}
    for x, label in panel.x_marks:
        axes.axvline(x, **stroke)
        across = axes.get_xaxis_transform()
        axes.annotate(_literal(label), (x, 1), (-2, -2), xycoords=across, rotation=90, va="top", **words)
    for y, label in panel.y_marks:
        axes.axhline(y, **stroke)
        axes.annotate(
            _literal(label), (1, y), (-2, 2), xycoords=axes.get_yaxis_transform(), va="bottom", **words
        )
