"""Draws the pipelines' ratios as an SVG bar chart."""

from pathlib import Path

LEFT, WIDTH, ROW, TOP = 120, 520, 20, 44


def write(path: Path, ratios: dict[str, float]) -> None:
    scale = WIDTH / max(1.5, *ratios.values())
    bottom, even = TOP + ROW * len(ratios), LEFT + scale
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 50}" height="{bottom + 12}"'
        ' font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="20" font-size="14">weft\'s time, times that of the faster of DuckDB and Polars</text>',
        f'<line x1="{even:.0f}" x2="{even:.0f}" y1="{TOP - 4}" y2="{bottom}" stroke="#8c959f" stroke-dasharray="3"/>',
        f'<text x="{even:.0f}" y="{TOP - 8}" text-anchor="middle">equal</text>',
    ]
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: item[1])):
        y, colour = TOP + row * ROW, "#2f7d6d" if ratio <= 1 else "#c8642f"
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{ratio * scale:.0f}" height="{ROW - 5}" fill="{colour}"/>',
            f'<text x="{LEFT + ratio * scale + 5:.0f}" y="{y + 12}">{ratio:.2f}</text>',
        ]
    path.write_text("\n".join([*parts, "</svg>", ""]))
