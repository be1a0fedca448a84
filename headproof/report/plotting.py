"""The look that all figures share, and their way into the page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.typing import NDArray

# Viridis and the Okabe–Ito colours stay apart under every common colour blindness.
SCALE = "viridis"
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#777777",
)
SERIES = tuple(zip((BLUE, ORANGE, GREEN, RED, PINK, SKY, "black"), "os^Dv<>", strict=True))

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "headproof",
    "text.parse_math": False,
    "text.usetex": False,
}

Arguments = ParamSpec("Arguments")


def figure(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Make a drawing function return its picture as a data URI.

    As an image, and not as part of the page, an SVG can run nothing whatever its text holds.
    """

    @wraps(draw)
    def as_uri(*args: Arguments.args, **options: Arguments.kwargs) -> str:
        picture = io.BytesIO()
        with mpl.rc_context(_STYLE), warnings.catch_warnings():
            # The browser draws the text, with its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            draw(*args, **options).savefig(picture, format="svg", dpi=110, metadata={"Date": None})
        return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"

    return as_uri


def panels(count: int, width: float, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """`count` axes, three to a line, each of this size in inches."""
    columns = min(count, 2 if count == 4 else 3)
    lines = -(-count // columns)
    canvas = Figure(figsize=(width * columns, height * lines))
    axes = list(canvas.subplots(lines, columns, squeeze=False, **options).ravel())
    for spare in axes[count:]:
        spare.remove()
    return canvas, axes[:count]


def floats(values: Any) -> NDArray[np.float64]:
    """Numbers from a document, with NaN for those that are infinite or not measurable."""
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def with_intervals(
    axes: Axes,
    places: Sequence[float] | NDArray[Any],
    estimates: Iterable[Mapping[str, Any] | None],
    *,
    across: bool = False,
    **style: Any,
) -> None:
    """Draw estimates as points with their intervals; with `across`, along the x axis."""
    keys = ("value", "low", "high")
    value, low, high = floats([[(each or {}).get(k) for k in keys] for each in estimates]).T
    (axes.hlines if across else axes.vlines)(places, low, high, color=style["color"], linewidth=1.2)
    points = (value, places) if across else (places, value)
    dots: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 4}
    axes.plot(*points, **dots | style)


def colour_scale() -> list[str]:
    return [to_hex(mpl.colormaps[SCALE](share)) for share in np.linspace(0, 1, 64)]
