"""The imaginary shop's products."""

import math
import random

LABELS = {
    "kitchen": "🫖 Teapot, 🍳 Skillet, 🔪 Cleaver, ☕ Espresso cup, 🥣 Ramen bowl, 🧂 Salt mill",
    "tech": "🎧 Headphones, 📷 Film camera, 🎮 Gamepad, ⌚ Smartwatch, 📻 Radio, 🔭 Telescope",
    "outdoors": "⛺ Tent, 🎒 Backpack, 🥾 Hiking boots, 🛶 Canoe, 🧭 Compass, 🛹 Skateboard",
    "home": "🌵 Cactus, 🧺 Basket, ⏰ Alarm clock, 🧸 Teddy bear, 🪑 Oak chair, 🧩 Jigsaw",
}
BRANDS = {
    "kitchen": ("Simmer & Co", "Copperpot"),
    "tech": ("Voltling", "Dial Nine"),
    "outdoors": ("Far Ridge", "Mossfoot"),
    "home": ("Snug Nook", "Oddments"),
}
SELLERS = ("Attic", "Bazaar", "Corner", "Depot", "Outlet")


class Product:
    def __init__(self, category: str, label: str, place: int) -> None:
        icon, name = label.split(" ", 1)
        self.item = name.lower().replace(" ", "-")
        self.category = category
        # Seeded by name, so that every run agrees on a product's character.
        character = random.Random(name)
        self.fame = character.uniform(1, 5)
        self.like_rate = character.uniform(0.03, 0.45)
        self.cycle_seconds = character.uniform(150, 420)
        self.data = {
            "name": name,
            "icon": icon,
            "price": character.randrange(19, 200, 10),
            "brand": BRANDS[category][place % 2],
            "seller": character.choice(SELLERS),
        }

    def pull(self, when: float) -> float:
        """Its share of the visits: steady fame, and a short craze once a cycle."""
        return self.fame + 9 * math.sin(math.pi * when / self.cycle_seconds) ** 24


PRODUCTS = [
    Product(category, label, place)
    for category, labels in LABELS.items()
    for place, label in enumerate(labels.split(", "))
]
