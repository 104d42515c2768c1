# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A run's results as Markdown tables, and as a chart."""

import itertools
import statistics

COLOURS = ("#7f7f7f", "#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#d62728")
LEFT, WHOLE, BAR, TOP = 340, 300, 8, 56
MOST = 1.2


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _figure(found):
    return f"{_number(found['median'])} ±{found['spread']:.0%}"


def _share_cells(row):
    def cell(name, found):
        mark = "" if found["met"] or name == "rxe" else " (short)"
        return f"{found['share']:.2f}{mark}"

    bound = "under" if row["unit"] == "us" else "at least"
    return [row["name"],
            f"{row['limit']['name']}, {_figure(row['limit'])} {row['unit']}",
            f"{bound} {row['target']}",
            *itertools.starmap(cell, row["drivers"].items())]


def _figure_cells(row):
    return [f"{row['name']} ({row['unit']})", *(
        _figure(found) + f", {_number(found['ratio'])}x" * (name != "rxe")
        for name, found in row["drivers"].items())]


def compare(name, target, names, base, other):
    """Each round's two runs are moments apart, so their ratio is steadier."""
    return {"name": name, "target": target, "names": names,
            "medians": [statistics.median(base), statistics.median(other)],
            "ratios": [b / a for a, b in zip(base, other)]}


def _comparison_cells(row):
    ratios = sorted(row["ratios"])
    low, high = ratios[len(ratios) // 4], ratios[-1 - len(ratios) // 4]
    return [row["name"],
            *(f"{name} {_number(median)}"
              for name, median in zip(row["names"], row["medians"])),
            f"**{statistics.median(ratios):.2f}** ({low:.2f} to {high:.2f})",
            row["target"]]


def tables(results):
    rows, growth = results["speed"], results["growth"]
    if rows:
        names = list(rows[0]["drivers"])
        yield _table(["Ratio to the limit", "Limit", "Target", *names],
                     [_share_cells(row) for row in rows if row["limit"]])
        yield _table(["Figure, and ratio to rxe", *names],
                     map(_figure_cells, rows))
    if growth:
        labels = {label: None for each in growth.values() for label in each}
        yield _table(["", *growth], [
            [label, *(_number(each[label]) if label in each else "-"
                      for each in growth.values())] for label in labels])
    for comparisons in filter(None, (results["timing"], results["ucx"])):
        yield _table(["", "Without", "With", "Ratio", "Target"],
                     map(_comparison_cells, comparisons))
    if network := results["network"]:
        yield _table(["Mbit/s of payload", *reversed(network)], [
            [label, *(each[label] for each in reversed(network.values()))]
            for label in network["rxe"]])
    yield f"crc32_le does {_number(results['crc32_le'])} MiB/s."


def _text(x, y, text, more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{text}</text>'


def _place(share):
    return LEFT + WHOLE * min(share, MOST)


def _coloured(names):
    return zip(names, itertools.cycle(COLOURS))


def _bars(row, y, names):
    height = BAR * len(names)
    yield _text(LEFT - 8, y + height / 2 + 4,
                f"{row['name']}, to {row['limit']['name']}",
                'text-anchor="end"')
    for index, (name, colour) in enumerate(_coloured(names)):
        width = _place(row["drivers"][name]["share"]) - LEFT
        yield (f'<rect x="{LEFT}" y="{y + BAR * index}" width="{width:.0f}" '
               f'height="{BAR - 1}" fill="{colour}"/>')
    yield (f'<path d="M{_place(row["target"]):.0f} {y - 2}v{height + 3}" '
           'stroke="black" stroke-width="2"/>')


def chart(results):
    rows = [row for row in results["speed"]
            if row["limit"] and row["unit"] != "us"]
    names = list(rows[0]["drivers"])
    pitch = BAR * len(names) + 10
    bottom = TOP + pitch * len(rows)
    parts = [_text(10, 20, "Speed to the machine's limit, on Linux "
                   f"{results['kernel'].split('+')[0]} and an emulated CPU. "
                   "A black mark is the target.", 'font-weight="bold"')]
    for index, (name, colour) in enumerate(_coloured(names)):
        parts.append(_text(LEFT + 70 * index, 42, f"■ {name}",
                           f'fill="{colour}"'))
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts += [f'<path d="M{_place(share):.0f} {TOP - 4}V{bottom}" '
                  'stroke="#ccc"/>',
                  _text(_place(share), bottom + 14, share,
                        'text-anchor="middle"')]
    for index, row in enumerate(rows):
        parts += _bars(row, TOP + pitch * index, names)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" '
        f'height="{bottom + 24}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
