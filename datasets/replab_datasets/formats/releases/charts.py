"""A release's charts, as SVG for its page and its card."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

MAX_BARS = 24

_ROW, _LABELS, _BARS, _WIDTH, _TOP = 22, 170, 250, 480, 34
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
    most, height = max(value for _, value in bars), _TOP + _ROW * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{_INK}">',
        f'<text y="16" font-weight="bold">{title}</text>',
    ]
    for place, (label, value) in enumerate(bars):
        top, width = _TOP + _ROW * place, max(round(_BARS * value / most), value > 0)
        shown = "".join(filter(str.isprintable, label if len(label) <= 24 else f"{label[:23]}…"))
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 12}" text-anchor="end">{escape(shown)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{width}" height="15" rx="2" fill="{_BAR}"/>',
            f'<text x="{_LABELS + width + 6}" y="{top + 12}">{value:,}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
