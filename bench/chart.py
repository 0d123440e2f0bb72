"""Draw the speed-ups in the tables of docs/performance.md as docs/speedups.svg."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
TICKS = (0.25, 0.5, 1, 2, 4, 8)
LABELS, OCTAVE, ROW = 220, 90, 16  # In pixels.


def speedups(page: str) -> list[tuple[str, float]]:
    rows = re.findall(r"^\| (.+?) \|.*?\| (\d+\.\d+)x \|", page, re.MULTILINE)
    return sorted(((name, float(ratio)) for name, ratio in rows), key=lambda row: -row[1])


def position(ratio: float) -> float:
    return LABELS + OCTAVE * math.log2(ratio / TICKS[0])


def chart(rows: list[tuple[str, float]]) -> str:
    width, bottom = position(TICKS[-1]) + 30, ROW * (len(rows) + 1)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in TICKS:
        x = position(tick)
        parts.append(f'<path d="M{x:.0f} 8V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 14}" text-anchor="middle">{tick}x</text>')
    for index, (name, ratio) in enumerate(rows, start=1):
        y, colour = ROW * index, "#2a7ab0" if ratio >= 1 else "#d0692a"
        line = f"M{position(1):.0f} {y}H{position(ratio):.0f}"
        parts.append(f'<path d="{line}" stroke="{colour}" stroke-width="{ROW - 5}"/>')
        parts.append(f'<text x="{LABELS - 8}" y="{y + 4}" text-anchor="end">{escape(name)}</text>')
    size = f'width="{width:.0f}" height="{bottom + 24}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


if __name__ == "__main__":
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    (DOCS / "speedups.svg").write_text(chart(speedups(page)), encoding="utf-8")
