"""A release's charts, as SVG for its page and its card."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

MAX_BARS = 24

_MAX_LABEL = 24  # characters
# In pixels.
_WIDTH = 480
_TITLE_HEIGHT = 34
_ROW_HEIGHT = 22
_LABEL_WIDTH = 170
_LONGEST_BAR = 250
# Readable on a light page and on a dark one.
_INK, _BAR = "#7a8494", "#4f8fe0"


def charts(summary: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """Each chart's name, to its title and its SVG."""
    videos = [
        (row["action"] or "no action", sum(cell["videos"] for cell in row["splits"]))
        for row in summary["actions"]
    ]
    videos.sort(key=lambda bar: -bar[1])
    if len(videos) > MAX_BARS:
        rest = videos[MAX_BARS - 1 :]
        videos[MAX_BARS - 1 :] = [(f"{len(rest)} other actions", sum(clips for _, clips in rest))]
    titled = {"actions": ("Clips by action", videos), "counts": ("Clips by count", summary["counts"])}
    return {
        name: (title, _bars(title, bars)) for name, (title, bars) in titled.items() if any(n for _, n in bars)
    }


def _bars(title: str, bars: Sequence[tuple[str, int]]) -> str:
    most = max(value for _, value in bars)
    height = _TITLE_HEIGHT + _ROW_HEIGHT * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{_INK}">',
        f'<text y="16" font-weight="bold">{title}</text>',
    ]
    for place, (label, value) in enumerate(bars):
        top = _TITLE_HEIGHT + _ROW_HEIGHT * place
        width = max(round(_LONGEST_BAR * value / most), value > 0)
        shortened = label if len(label) <= _MAX_LABEL else f"{label[: _MAX_LABEL - 1]}…"
        shown = "".join(filter(str.isprintable, shortened))
        parts += [
            f'<text x="{_LABEL_WIDTH - 8}" y="{top + 12}" text-anchor="end">{escape(shown)}</text>',
            f'<rect x="{_LABEL_WIDTH}" y="{top}" width="{width}" height="15" rx="2" fill="{_BAR}"/>',
            f'<text x="{_LABEL_WIDTH + width + 6}" y="{top + 12}">{value:,}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
