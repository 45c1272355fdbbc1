"""All that a tab shows. Each list is one command."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, PositiveInt

from countries import Country
from redis_hot import AsyncPipeline, ListOptions, Pending
from store import BOT, VISITOR, board, client, recording

ROWS = 5
BRANDS = 3
EVERYTHING = 100  # More than the shop has.

Window = Literal["trending", "rising", "today"]


class Why(BaseModel):
    item: str
    window: Window


class Choices(BaseModel):
    """What one tab has asked to see."""

    country: Country | None = None
    category: str | None = None
    price: PositiveInt | None = None
    cap: PositiveInt | None = None
    why: Why | None = None

    @property
    def segment(self) -> tuple[str, Country] | None:
        return ("country", self.country) if self.country else None

    def options(self, window: str) -> ListOptions:
        options = ListOptions(window=window, segment=self.segment)
        if self.category:
            options["tags"] = [self.category]
        if self.price:
            options["filter"] = ".price < $most"
            options["params"] = {"most": self.price}
        if self.cap:
            options["cap"] = ("seller", self.cap)
        return options


async def read_shop(choices: Choices) -> dict[str, Any]:
    """Each part's `reply`, and the `command` that gave it."""
    items = sorted({item async for item in board.scan()})

    pipeline = AsyncPipeline(client.pipeline(transaction=False))
    queue = pipeline.board(board.key)
    parts: dict[str, Pending[Any]] = {
        "info": queue.info(),
        "trending": queue.top_with_details(ROWS, **choices.options("trending")),
        "rising": queue.top_with_details(ROWS, **choices.options("rising")),
        "today": queue.top_with_details(ROWS, moves=True, **choices.options("today")),
        "brands": queue.groups("brand", BRANDS, top=3, **choices.options("trending")),
        "likes": queue.items("like", VISITOR, EVERYTHING),
        "bot": queue.items("view", BOT, EVERYTHING),
    }
    if why := choices.why:
        parts["why"] = queue.explain(why.item, **choices.options(why.window))
        parts["history"] = queue.history(why.item, window="5m", segment=choices.segment)
    # The last part, because with no items it sends no command.
    parts["products"] = queue.mget(items, viewer=VISITOR)
    # These tell why a list is empty: for want of stock, because of the filters, or neither.
    lengths = {
        window: {
            "withSoldOut": queue.card(**choices.options(window) | {"invisible": True}),
            "unfiltered": queue.card(window=window, segment=choices.segment, invisible=True),
        }
        for window in get_args(Window)
    }
    with recording() as sent:
        await pipeline.execute()

    shown = [command for command in sent if not command.startswith("HOT.CARD")]
    commands = dict(zip(parts, shown, strict=False))
    signals = parts.pop("info").result().definition["signals"]
    return {
        "choices": choices.model_dump(),
        "weights": {name: signal["weight"] for name, signal in signals.items()},
        "lengths": {
            window: {name: length.result() for name, length in pending.items()}
            for window, pending in lengths.items()
        },
    } | {
        name: {"reply": part.result(), "command": commands.get(name, "")}
        for name, part in parts.items()
    }
