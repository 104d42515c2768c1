# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A run's results as Markdown tables, and as a chart."""

import itertools
import math
import statistics

COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#d62728", "#8c564b")
LEFT, PER_DOUBLING, BAR, TOP = 230, 62, 9, 56


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(found):
    text = f"{_number(found['median'])} ±{found['spread']:.0%}"
    if "ratio" not in found:
        return text
    mark = "" if found["met"] else " (short)"
    return f"{text}, **{_number(found['ratio'])}x**{mark}"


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
        yield _table(["", "Target", *rows[0]["drivers"]], [
            [f"{row['name']} ({row['unit']})", f"{row['target']}x",
             *map(_cell, row["drivers"].values())] for row in rows])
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
    yield "The guest's limits, in MiB/s: " + ", ".join(
        f"{name} {_number(rate)}" for name, rate in results["limits"].items())


def _text(x, y, text, more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{text}</text>'


def _place(factor):
    return LEFT + PER_DOUBLING * math.log2(max(factor, 1))


def _coloured(names):
    return zip(names, itertools.cycle(COLOURS))


def _bars(row, y, names):
    def place(ratio):
        return _place(1 / ratio if row["unit"] == "us" else ratio)

    height = BAR * len(names)
    yield _text(LEFT - 8, y + height / 2 + 4, row["name"], 'text-anchor="end"')
    for index, (name, colour) in enumerate(_coloured(names)):
        width = place(row["drivers"][name]["ratio"]) - LEFT
        yield (f'<rect x="{LEFT}" y="{y + BAR * index}" width="{width:.0f}" '
               f'height="{BAR - 1}" fill="{colour}"/>')
    yield (f'<path d="M{place(row["target"]):.0f} {y - 2}v{height + 3}" '
           'stroke="black" stroke-width="2"/>')


def chart(results):
    rows = results["speed"]
    names = [name for name in rows[0]["drivers"] if name != "rxe"]
    pitch = BAR * len(names) + 10
    bottom = TOP + pitch * len(rows)
    parts = [_text(10, 20, f"Times faster than rxe, on Linux "
                   f"{results['kernel'].split('+')[0]} and an emulated CPU. "
                   "A black mark is the target.", 'font-weight="bold"')]
    for index, (name, colour) in enumerate(_coloured(names)):
        parts.append(_text(LEFT + 70 * index, 42, f"■ {name}",
                           f'fill="{colour}"'))
    for factor in (1 << shift for shift in range(8)):
        parts += [f'<path d="M{_place(factor):.0f} {TOP - 4}V{bottom}" '
                  'stroke="#ccc"/>',
                  _text(_place(factor), bottom + 14, f"{factor}x",
                        'text-anchor="middle"')]
    for index, row in enumerate(rows):
        parts += _bars(row, TOP + pitch * index, names)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" '
        f'height="{bottom + 24}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
