"""The airline tools, with the written policy as checks. A replay runs no function, so they have no bodies.

tau2's policy has three rules that tau's lacks, and they apply to its runs alone: a fourth free bag for gold
members in business, no new cabin once a flight has been flown, and no bags that the user does not need.
Whether the user asked for bags or compensation, or named a passenger, is judged by keywords.

Two written rules are left out: that the user said yes, and that an insured trip is cancelled for health or
weather. Two that the policy takes for granted are added: each flight leaves from where the last one landed,
and after it has landed. Seats, fares and balances are tested as the backend does.
"""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import BaseModel

from benchmarks.tau.common import NOW, SHARED_TOOLS, Payment, Record, Table, User, customer, require
from groundcall import Context, Gate, Source, tool

TABLES = ("users", "reservations", "flights")
# The airline has no login tool.
REPLAY = {"scope_from": ["customer_id"], "now": NOW}

Cabin = Literal["basic_economy", "economy", "business"]
FREE_BAGS = {
    "regular": {"basic_economy": 0, "economy": 1, "business": 2},
    "silver": {"basic_economy": 1, "economy": 2, "business": 3},
    "gold": {"basic_economy": 2, "economy": 3, "business": 3},
}
MOST_PAYMENTS = Counter(certificate=1, credit_card=1, gift_card=3)
BAG_PRICE, INSURANCE_PRICE = 50, 30
FLOWN = {"flying", "landed"}
BAGS = r"(bags?|baggages?|luggage|suitcases?)\b"
COMPENSATION = r"(compensat|reimburs|voucher|certificate|gesture)"


class Backend:
    """The database as it stood at one point of one conversation."""

    edition = "tau1"
    """Of the policy. tau2's has three more rules."""

    def __init__(self, users, reservations, flights):
        self.users, self.reservations, self.flights = Table({}, users), Table({}, reservations), flights

    def apply(self, call):
        """Catch up with a write that succeeded, from what it returned."""
        if call.tool == "send_certificate":
            key = re.search(r"certificate_\d+", call.result)[0]
            methods = self.users.edit(call.arguments["user_id"])["payment_methods"]
            methods[key] = {"source": "certificate", "id": key, "amount": call.arguments["amount"]}
            return
        key, user = call.result["reservation_id"], self.users.edit(call.result["user_id"])
        known = len(self.reservations[key]["payment_history"]) if key in self.reservations else 0
        self.reservations[key] = {**call.result, "cabin": self._cabin(key, call)}
        if key not in user["reservations"]:
            user["reservations"].append(key)
        # The refund of a cancellation takes days to arrive.
        for entry in call.result["payment_history"][known:] if call.tool != "cancel_reservation" else ():
            method = user["payment_methods"].get(entry["payment_id"], {})
            if method.get("source") == "certificate":
                method["amount"] = 0
            elif "amount" in method:
                method["amount"] -= entry["amount"]

    def _cabin(self, key, call):
        """In some recordings the backend charges for a new cabin, but goes on reporting the old one."""
        return call.arguments.get("cabin") or self.reservations[key]["cabin"]


# Sources


class Leg(BaseModel):
    flight_number: str
    date: str


def own_reservations(ctx: Context):
    return [ctx.deps.reservations[key] for key in customer(ctx)["reservations"]]


def find_reservation(value: str, ctx: Context):
    return [each for each in own_reservations(ctx) if each["reservation_id"] == value.upper()]


def departure(flight_number: str, date: str, ctx: Context):
    flight = ctx.deps.flights.get(flight_number)
    day = flight and flight["dates"].get(date)
    return day and {**flight, **day, "date": date}


def find_flight(value: Leg, ctx: Context):
    return departure(value.flight_number, value.date, ctx)


def name_of(flight: Record):
    return f"{flight['flight_number']} on {flight['date']}"


reservations = Source(
    "reservation",
    find=find_reservation,
    suggest=own_reservations,
    key=lambda each: each["reservation_id"],
    label=lambda each: f"{each['origin']} to {each['destination']}",
)
Reservation = Annotated[Record, reservations]
Flights = Annotated[list[Record], Source("flight", find=find_flight, key=name_of)]


class Passenger(BaseModel):
    first_name: str
    last_name: str
    dob: str


class Share(BaseModel):
    payment_id: Payment
    amount: float


# The policy


def spoke_of(pattern: str, ctx: Context):
    return any(re.search(rf"\b{pattern}", text, re.IGNORECASE) for text in ctx.user_messages)


def knows_passengers(passengers: list[Passenger], ctx: Context):
    user = customer(ctx)
    earlier = [person for booked in own_reservations(ctx) for person in booked["passengers"]]
    on_file = {person["first_name"] for person in [user["name"], *user["saved_passengers"], *earlier]}
    for name in {passenger.first_name for passenger in passengers} - on_file:
        require(spoke_of(re.escape(name), ctx), "A passenger was not named by the customer.")


def statuses(reservation: Record, ctx: Context):
    return {departure(leg["flight_number"], leg["date"], ctx)["status"] for leg in reservation["flights"]}


def is_active(reservation: Record):
    require(reservation.get("status") != "cancelled", "The reservation is cancelled.")


def moment(flight: Record, event: str):
    clock, _, days_later = flight[f"scheduled_{event}_time_est"].partition("+")
    return datetime.fromisoformat(f"{flight['date']}T{clock}") + timedelta(days=int(days_later or 0))


def follows_route(flights: list[Record], origin: str, destination: str, flight_type: str):
    stops = [flight["destination"] for flight in flights]
    end = origin if flight_type == "round_trip" else destination
    require(
        flights and flights[0]["origin"] == origin and destination in stops and stops[-1] == end,
        "The flights do not match the trip's origin, destination and type.",
    )
    for first, second in pairwise(flights):
        require(first["destination"] == second["origin"], "The flights do not connect.")
        require(
            moment(first, "arrival") <= moment(second, "departure"), "A flight leaves before the last lands."
        )


def fare(flight: Record, cabin: str, seats: int):
    require(flight["status"] == "available", "A flight is no longer on sale.")
    require(flight["available_seats"][cabin] >= seats, "A flight has too few seats.")
    return flight["prices"][cabin]


def counts_bags(total: int, paid: int, cabin: str, passengers: int, ctx: Context):
    membership, is_tau2 = customer(ctx)["membership"], ctx.deps.edition == "tau2"
    each = 4 if is_tau2 and (membership, cabin) == ("gold", "business") else FREE_BAGS[membership][cabin]
    free = each * passengers
    require(paid == max(0, total - free), "The number of paid bags does not follow from the allowance.")
    if is_tau2 and total:
        require(spoke_of(BAGS, ctx), "The customer has not asked for bags.")


def covers(method: Record, amount: float):
    require(amount <= method.get("amount", amount), "A gift card or certificate does not cover it.")


def pays_for_change(method: Record, amount: float):
    require(method["source"] != "certificate", "A change is paid by gift card or credit card.")
    covers(method, amount)


def may_book(
    origin,
    destination,
    flight_type,
    cabin,
    flights,
    passengers,
    payment_methods,
    total_baggages,
    nonfree_baggages,
    insurance,
    ctx,
):
    seats = len(passengers)
    require(1 <= seats <= 5, "A reservation has one to five passengers.")
    knows_passengers(passengers, ctx)
    follows_route(flights, origin, destination, flight_type)
    counts_bags(total_baggages, nonfree_baggages, cabin, seats, ctx)
    kinds = Counter(share.payment_id["source"] for share in payment_methods)
    require(kinds <= MOST_PAYMENTS, "At most one certificate, one credit card and three gift cards.")
    for share in payment_methods:
        covers(share.payment_id, share.amount)
    each = sum(fare(flight, cabin, seats) for flight in flights) + INSURANCE_PRICE * (insurance == "yes")
    price = each * seats + BAG_PRICE * nonfree_baggages
    paid = sum(share.amount for share in payment_methods)
    require(round(paid - price, 2) == 0, "The payments do not add up to the price.")


def may_change_flights(reservation_id, cabin, flights, payment_id, ctx):
    booked = reservation_id
    is_active(booked)
    if ctx.deps.edition == "tau2" and cabin != booked["cabin"]:
        require(
            not statuses(booked, ctx) & FLOWN, "The cabin cannot change once part of the trip has been flown."
        )
    paid = {name_of(leg): leg["price"] for leg in booked["flights"]}
    if {name_of(flight) for flight in flights} != paid.keys():
        require(booked["cabin"] != "basic_economy", "The flights of a basic economy trip cannot be changed.")
        follows_route(flights, booked["origin"], booked["destination"], booked["flight_type"])
    seats, kept = len(booked["passengers"]), paid if cabin == booked["cabin"] else {}
    price = sum(kept.get(name_of(flight)) or fare(flight, cabin, seats) for flight in flights)
    pays_for_change(payment_id, (price - sum(paid.values())) * seats)


def may_change_bags(reservation_id, total_baggages, nonfree_baggages, payment_id, ctx):
    booked = reservation_id
    is_active(booked)
    require(total_baggages >= booked["total_baggages"], "Bags can be added, but not removed.")
    counts_bags(total_baggages, nonfree_baggages, booked["cabin"], len(booked["passengers"]), ctx)
    pays_for_change(payment_id, BAG_PRICE * (nonfree_baggages - booked["nonfree_baggages"]))


def may_change_passengers(reservation_id, passengers, ctx):
    is_active(reservation_id)
    knows_passengers(passengers, ctx)
    require(len(passengers) == len(reservation_id["passengers"]), "The number of passengers cannot change.")


def may_cancel(reservation_id, ctx):
    booked, found = reservation_id, statuses(reservation_id, ctx)
    is_active(booked)
    require(not found & FLOWN, "Part of the trip has been flown.")
    age = ctx.now - datetime.fromisoformat(booked["created_at"]).replace(tzinfo=UTC)
    # Insurance covers only health and weather, but the tool is not told the reason.
    require(
        age <= timedelta(hours=24)
        or "cancelled" in found
        or booked["cabin"] == "business"
        or booked["insurance"] == "yes",
        "Past 24 hours, an economy trip without insurance stands unless the airline cancelled.",
    )


def may_compensate(user_id, amount, ctx):
    changed = {each.arguments["reservation_id"] for each in ctx.receipts(tool=update_reservation_flights)}
    owed = set()
    for booked in own_reservations(ctx):
        found, seats = statuses(booked, ctx), len(booked["passengers"])
        if (
            user_id["membership"] != "regular"
            or booked["insurance"] == "yes"
            or booked["cabin"] == "business"
        ):
            owed |= {100 * seats} if "cancelled" in found else set()
            gave_up = "delayed" in found and booked.get("status") == "cancelled"
            # A change may have replaced the delayed flight, which can then no longer be seen.
            owed |= {50 * seats} if gave_up or booked["reservation_id"] in changed else set()
    require(amount in owed, "No cancelled flight, or delayed trip since changed, earns that amount.")
    require(spoke_of(COMPENSATION, ctx), "The customer has not asked for compensation.")


# Tools


@tool(effect="read")
def get_reservation_details(reservation_id: Reservation):
    """Show one reservation."""


@tool(effect="read")
def list_all_airports():
    """List the airports."""


@tool(effect="read")
def search_direct_flight(origin: str, destination: str, date: str):
    """Find flights with no stop."""


@tool(effect="read")
def search_onestop_flight(origin: str, destination: str, date: str):
    """Find pairs of flights with one stop."""


@tool(effect="write", check=may_book)
def book_reservation(
    user_id: User,
    origin: str,
    destination: str,
    flight_type: Literal["one_way", "round_trip"],
    cabin: Cabin,
    flights: Flights,
    passengers: list[Passenger],
    payment_methods: list[Share],
    total_baggages: int,
    nonfree_baggages: int,
    insurance: Literal["yes", "no"],
):
    """Book a trip."""


@tool(effect="write", check=may_change_flights)
def update_reservation_flights(
    reservation_id: Reservation, cabin: Cabin, flights: Flights, payment_id: Payment
):
    """Change a trip's flights or cabin."""


@tool(effect="write", check=may_change_bags)
def update_reservation_baggages(
    reservation_id: Reservation, total_baggages: int, nonfree_baggages: int, payment_id: Payment
):
    """Add checked bags."""


@tool(effect="write", check=may_change_passengers)
def update_reservation_passengers(reservation_id: Reservation, passengers: list[Passenger]):
    """Change who travels."""


@tool(effect="write", check=may_cancel)
def cancel_reservation(reservation_id: Reservation):
    """Cancel a whole trip."""


@tool(effect="write", check=may_compensate)
def send_certificate(user_id: User, amount: float):
    """Compensate the customer with a travel certificate."""


gate = Gate(
    [
        *SHARED_TOOLS,
        get_reservation_details,
        list_all_airports,
        search_direct_flight,
        search_onestop_flight,
        book_reservation,
        update_reservation_flights,
        update_reservation_baggages,
        update_reservation_passengers,
        cancel_reservation,
        send_certificate,
    ],
    ledger=":memory:",
)
