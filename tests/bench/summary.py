"""The closing table, in Markdown, and its chart."""
import math
import os
from html import escape

from bench.measure import Command, Row


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.02 else 1}f} ms"


def with_spread(command: Command) -> str:
    return f"{duration(command.median)} ±{command.spread:.0%}"


def ratio_of(row: Row) -> str:
    return f"{row.peer.median / row.ours.median:.1f}×"


def scaling(row: Row) -> str:
    """What all threads gain over one, and the serial share that Amdahl's law makes of that."""
    threads = len(os.sched_getaffinity(0))
    if not row.one_thread or threads == 1:
        return ""
    gain = row.one_thread.median / row.ours.median
    serial = (threads / gain - 1) / (threads - 1)
    return f"{gain:.1f}×, {min(max(serial, 0), 1):.0%}"


def table(rows: list[Row]) -> str:
    lines = ["| Work | symd | Fastest peer | Ratio | Gain over one thread, serial share "
             "| MB, symd / leanest peer | Floor |", "|---|--:|--:|--:|--:|--:|--:|"]
    for row in rows:
        cells = [row.work, with_spread(row.ours), f"{row.peer.name}, {with_spread(row.peer)}",
                 f"**{ratio_of(row)}**", scaling(row),
                 f"{row.ours.peak_megabytes:.0f} / {row.leanest_megabytes:.0f}",
                 duration(row.floor.median) if row.floor else ""]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """One bar per row, on a logarithmic scale from 1 to 100 times."""
    left, width, top, step = 380, 420, 44, 20
    bottom = top + step * len(rows)

    def place(ratio: float) -> float:
        return round(left + width * math.log10(min(max(ratio, 1), 100)) / 2, 1)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 60}" '
             f'height="{bottom + 28}" font-family="sans-serif" font-size="12" fill="#222">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             f'<text x="{left}" y="24" font-size="15">Times faster than the fastest peer</text>']
    for mark in (1, 3, 10, 30, 100):
        parts += [f'<path d="M{place(mark)} {top - 6}V{bottom}" stroke="#ddd"/>',
                  f'<text x="{place(mark)}" y="{bottom + 16}" text-anchor="middle">{mark}×</text>']
    for number, row in enumerate(rows):
        y, end = top + number * step, place(row.peer.median / row.ours.median)
        parts += [f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{escape(row.work)}</text>',
                  f'<rect x="{left}" y="{y}" width="{end - left:.1f}" height="14" fill="#d9622b"/>',
                  f'<text x="{end + 5:.1f}" y="{y + 11}">{ratio_of(row)}</text>']
    return "\n".join(parts + ["</svg>\n"])
