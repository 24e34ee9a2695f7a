"""Draws panels of labelled curves on logarithmic axes, side by side, as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

WIDTH, HEIGHT = 480, 410  # of a panel
LEFT, RIGHT, TOP, BOTTOM = 66, 456, 36, 326  # its frame
MARGIN = 0.07  # of an axis's span, at each end


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str
    hollow: bool = False


@dataclass(frozen=True)
class Curve:
    name: str
    colour: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Panel:
    title: str
    x_title: str
    y_title: str
    curves: Sequence[Curve]


class Axis:
    def __init__(self, values: Iterable[float], start: float, end: float) -> None:
        logs = [math.log10(value) for value in values]
        margin = MARGIN * max(max(logs) - min(logs), 1)
        self.low, self.high = min(logs) - margin, max(logs) + margin
        self.start, self.end = start, end

    def place(self, value: float) -> float:
        share = (math.log10(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        marks = (digit * 10.0**power for power in range(math.floor(self.low), math.ceil(self.high))
                 for digit in ((1, 3) if self.high - self.low < 4 else (1,)))
        return [mark for mark in marks if self.low <= math.log10(mark) <= self.high]


def tag(name: str, content: str = "", **attributes: object) -> str:
    pairs = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name}{pairs}>{content}</{name}>\n"


def text(words: str, x: float, y: float, anchor: str = "middle", **attributes: object) -> str:
    return tag("text", escape(words), x=f"{x:g}", y=f"{y:g}", text_anchor=anchor, **attributes)


def draw_curve(curve: Curve, across: Axis, up: Axis) -> str:
    places = [(across.place(point.x), up.place(point.y)) for point in curve.points]
    drawn = tag("polyline", points=" ".join(f"{x},{y}" for x, y in places), fill="none",
                stroke=curve.colour, stroke_width=1.5)
    for (x, y), point in zip(places, curve.points):
        drawn += tag("circle", cx=x, cy=y, r=3.5, stroke=curve.colour, stroke_width=1.5,
                     fill="white" if point.hollow else curve.colour)
        drawn += text(point.label, x + 5, y - 5, "start", fill=curve.colour, font_size=10)
    return drawn


def draw_panel(panel: Panel) -> str:
    points = [point for curve in panel.curves for point in curve.points]
    across = Axis((point.x for point in points), LEFT, RIGHT)
    up = Axis((point.y for point in points), BOTTOM, TOP)
    drawn = text(panel.title, (LEFT + RIGHT) / 2, TOP - 12, font_size=14)
    for tick in across.ticks():
        x = across.place(tick)
        drawn += tag("line", x1=x, x2=x, y1=TOP, y2=BOTTOM, stroke="#e4e4e4")
        drawn += text(f"{tick:g}", x, BOTTOM + 16)
    for tick in up.ticks():
        y = up.place(tick)
        drawn += tag("line", x1=LEFT, x2=RIGHT, y1=y, y2=y, stroke="#e4e4e4")
        drawn += text(f"{tick:g}", LEFT - 6, y + 4, "end")
    drawn += tag("rect", x=LEFT, y=TOP, width=RIGHT - LEFT, height=BOTTOM - TOP, fill="none",
                 stroke="#555")
    drawn += text(panel.x_title, (LEFT + RIGHT) / 2, BOTTOM + 36)
    drawn += tag("g", text(panel.y_title, 0, 0),
                 transform=f"translate(20 {(TOP + BOTTOM) / 2:g}) rotate(-90)")
    x = LEFT
    for curve in panel.curves:
        drawn += draw_curve(curve, across, up)
        drawn += tag("circle", cx=x, cy=BOTTOM + 58, r=4, fill=curve.colour)
        drawn += text(curve.name, x + 8, BOTTOM + 62, "start")
        x += 26 + 7 * len(curve.name)
    return drawn


def draw(panels: Sequence[Panel]) -> str:
    width = WIDTH * len(panels)
    drawn = tag("rect", width=width, height=HEIGHT, fill="white")
    for i, panel in enumerate(panels):
        drawn += tag("g", draw_panel(panel), transform=f"translate({WIDTH * i} 0)")
    return tag("svg", drawn, xmlns="http://www.w3.org/2000/svg", width=width, height=HEIGHT,
               font_family="sans-serif", font_size=12)
