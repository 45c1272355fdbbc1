"""Draws the picture in docs/guides/windows.md from a server's replies, for scripts/draw-windows."""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path

import matplotlib
import redis
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Curves = dict[str, list[float]]

PAGE = Path(__file__).resolve().parent.parent / "guides/windows.md"

HOUR_MS = 3_600_000
FIRST_MIDNIGHT_MS = 1_748_822_400_000
STEPS_AN_HOUR = 6
WARM_UP_HOURS = 25
SHOWN_HOURS = 48

VIEWS_AN_HOUR: dict[str, Callable[[float], float]] = {
    "steady": lambda hour: 600,
    "spike": lambda hour: 30 + 4500 * math.exp(-(((hour - 14) / 1.5) ** 2)),
    "climber": lambda hour: 30 + 1700 * (max(hour, 0) / SHOWN_HOURS) ** 3,
}
COLOURS = {"steady": "#0072b2", "spike": "#d55e00", "climber": "#009e73"}

CAPTIONS = {
    "traffic": "views an hour",
    "calendar": "a day: starts again at midnight",
    "sliding": "24 hours: the spike stays a day, then drops out",
    "decay": "half-life 3 hours: follows the traffic, smoothly",
    "rising": "the last hour against the day before: only growth scores",
    "total": "never forgets: the oldest item stays ahead",
}


def record(client: redis.Redis, definition: str) -> dict[str, Curves]:
    """Replays the traffic, and reads every window's scores after each step."""
    client.execute_command("HOT.DEFINE", "picture", definition)
    panels: dict[str, Curves] = {name: {item: [] for item in COLOURS} for name in CAPTIONS}
    for step in range(-WARM_UP_HOURS * STEPS_AN_HOUR, SHOWN_HOURS * STEPS_AN_HOUR):
        at = FIRST_MIDNIGHT_MS + step * HOUR_MS // STEPS_AN_HOUR
        for item, rate in VIEWS_AN_HOUR.items():
            views = round(rate(step / STEPS_AN_HOUR) / STEPS_AN_HOUR)
            client.execute_command("HOT.ADD", "picture", "view", item, "", "VALUE", views, "AT", at)
            if step < 0:
                continue
            panels["traffic"][item].append(views * STEPS_AN_HOUR)
            for kind in json.loads(definition)["windows"]:
                details = client.execute_command("HOT.GET", "picture", item, "WINDOW", kind, "JSON")
                panels[kind][item].append(json.loads(details)["score"])
    return panels


def draw_panel(axes: Axes, name: str, curves: Curves) -> None:
    for item, scores in curves.items():
        hours = [step / STEPS_AN_HOUR for step in range(len(scores))]
        axes.plot(hours, scores, color=COLOURS[item], linewidth=2, label=item)
    axes.set_title(name, loc="left", fontweight="bold", fontsize=11)
    axes.set_title(CAPTIONS[name], loc="right", color="#555555", fontsize=10)
    axes.set_xlim(0, SHOWN_HOURS)
    ticks = range(0, SHOWN_HOURS + 1, 6)
    axes.set_xticks(ticks, [f"{hour % 24:02}:00" for hour in ticks])
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="y", nbins=3)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)


def draw(panels: dict[str, Curves], path: Path) -> None:
    figure = Figure(figsize=(8, 9), layout="constrained")
    rows = figure.subplots(len(panels), sharex=True)
    for axes, (name, curves) in zip(rows, panels.items(), strict=True):
        draw_panel(axes, name, curves)
    rows[0].legend(loc="upper right", ncols=3, frameon=False)
    # With fixed ids and no date, the same replies give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "windows"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="an empty server with the module loaded")
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    definition = PAGE.read_text().split("```json file=windows.json")[1].split("```")[0]
    draw(record(redis.Redis.from_url(arguments.url), definition), arguments.picture)


if __name__ == "__main__":
    main()
