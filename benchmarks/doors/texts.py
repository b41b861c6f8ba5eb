"""What customers, models and other systems write. It is seeded, and seldom the same twice."""

import random

_THINGS = ["desk lamp", "rain jacket", "espresso grinder", "bookshelf", "trail shoes", "monitor", "tent"]
_COLOURS = ["black", "walnut", "olive", "grey", "copper", "navy", "white", "red"]
_TOWNS = ["Leeds", "Malmö", "Porto", "Kraków", "Austin", "Osaka", "Nairobi"]
_CUSTOMER = [
    "The {thing} arrived on March {day} with a crack along one side.",
    "I had paid ${price} for it, as a present for my sister in {town}.",
    "The courier left the box out in the rain for {day} hours.",
    "My neighbour bought the {thing} last year and is happy with it.",
    "I am in {town} until the {day}th, so email is the best way to reach me.",
    "Honestly, for ${price} I expected better packaging.",
]
_MODEL = [
    "The {thing} costs ${price} and comes with a warranty of {day} months.",
    "Parcels to {town} usually take up to {day} days.",
    "You can return the {thing} within {day} days if it is unused.",
    "Our store in {town} has {day} of them in stock.",
    "If the {thing} is damaged, a photo of the box helps us a lot.",
    "The carrier's depot in {town} is open from 8:00 to 18:00.",
]


class Texts:
    def __init__(self):
        self._random = random.Random(0)

    def order_id(self):
        return f"ord_{self._random.randrange(10**9, 10**10)}"

    def thing(self):
        return f"{self._random.choice(_COLOURS)} {self._random.choice(_THINGS)}"

    def address(self):
        name = self._random.choice(["ana", "bo", "chidi", "dmitri", "eun"])
        return f"{name}.{self._random.randrange(10**6)}@example.com"

    def from_customer(self, sentences):
        return self._prose(_CUSTOMER, sentences)

    def from_model(self, sentences):
        """None of them says that anything was done."""
        return self._prose(_MODEL, sentences)

    def parcel(self):
        """About 250 bytes as JSON."""
        return {
            "id": f"pcl_{self._random.randrange(10**9)}",
            "status": self._random.choice(["packed", "shipped", "delivered", "returned"]),
            "item": {"name": self.thing(), "price": self._random.randrange(500, 90_000) / 100},
            "to": {"town": self._random.choice(_TOWNS), "email": self.address()},
            "note": self.from_customer(1),
        }

    def mail(self):
        return {"from": self.address(), "subject": f"My {self.thing()}", "body": self.from_customer(12)}

    def _prose(self, templates, sentences):
        return " ".join(
            template.format(
                thing=self.thing(),
                town=self._random.choice(_TOWNS),
                day=self._random.randrange(4, 21),
                price=self._random.randrange(10, 900),
            )
            for template in self._random.choices(templates, k=sentences)
        )
