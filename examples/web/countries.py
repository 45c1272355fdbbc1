"""Where the shop's visitors come from. Each country is a segment of the board."""

from typing import Literal

# Each value of a segment takes memory, so the shop accepts only its own.
Country = Literal["BR", "DE", "IT", "KR"]

FAVOURITE_CATEGORY: dict[Country, str] = {
    "BR": "outdoors",
    "DE": "home",
    "IT": "kitchen",
    "KR": "tech",
}
FAVOURITISM = 3


def taste(country: Country, category: str) -> float:
    """By how much a country multiplies the visits to a category's products."""
    return FAVOURITISM if category == FAVOURITE_CATEGORY[country] else 1
