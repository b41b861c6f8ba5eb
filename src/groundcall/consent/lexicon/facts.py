"""The words of a request for a fact, such as "What's their phone number?".

Such an aside names a price, a fact or a feature, or else is plainly about something beside the action.
"""

_FEW = "(a|one|two|three|four|five|six|seven|eight|nine|ten|1|2|3|4|5|6|7|8|9|10)"
_YEARS = "|".join(str(year) for year in range(1950, 2031))

PRICES = """
    much, cost, costs, price, prices, priced, pricey, pricing, expensive, costly, cheap, inexpensive,
    affordable, high end, fare, total, rate, rates, rent, (charge|charges) per (night|day|hour|person), run (me|us),
    (ride|rental|room|ticket|nightly|daily) (charge|charges|fee)
"""

FACTS = f"""
    address, location, located, where, where's, street, city, directions, destination, station, stations,
    airport, airports, terminal, gate, platform, venue, phone, telephone, number, numbers, contact, email,
    website, wait, leave, reach, call, name, names, named, called, time, times, timing, when, when's, long, duration,
    length, longer, hours, many days, year, date, eta, start, starts, starting, begin, begins, arrive, arrives,
    arriving, arrival, depart, departs, departing, departure, land, landing, origin, tracking, receipt,
    confirmation, reference, status, weather, rating, ratings, rated, reviews, stars, star, {_FEW} star,
    kind, type, sort, category, model, policy, genre, cuisine, specialty, album, artist, singer, sings,
    travel, travels, leaving, leaves, reaching, reaches, held,
    digits, director, directed, directs, directing, actor, actors, acts, acted, cast, released, (came|come) out,
    {_FEW} (year|years) (ago|back|old), (from|in) ({_YEARS}), whose
"""
"""To ask for one of these is to ask to be told it."""

FEATURES = """
    wifi, wi fi, internet, parking, laundry, breakfast, furnished, unfurnished, furnish, furniture, amenities, animals, puppy, allowed, veggie, veg,
    beer, wine, bar, patio, terrace, entertainment, songs, cosmetics, washer, dryer, pool, gym, free (wifi|parking), pet, pets, dog, dogs, cat, cats,
    (pets|dogs|cats|smoking) (ok|okay), smoking, smoke, seating, outdoor, outdoors, outside, menu, food,
    vegetarian, vegetarians, vegan, alcohol, liquor, drinks, music, band, service, services, unisex, cosmetic,
    refundable, delivery, stops, transfers, layovers, (zero|one|0|1) (stop|stops|transfer|layover)
"""
"""One may ask whether there is such a thing. To ask for it is to change the action."""

LINKS = """
    the, a, an, their, its, it's, his, her, him, my, our, your, you, this, that, it, they, them, there, me, us,
    i, we, i'm, i'll, of, for, to, at, in, on, from, with, about, by, or, as well (as|), too, per, any, some,
    many, is, are, was, be, am, do, does, will, would, can, could, may, has, have, get, go, going, take, know,
    what, what's, which, how, who, who's, whether, exact, exactly, full, average, user, range, place, details,
    information, info, estimated, amount, nightly, night, day, person, live, (which|that|this) one,
    (i|we) can use, can (i|we) use, for (my|our) reference, by any chance, an idea, a bit, a little,
    like, got, event, house, apartment, salon, doctor, cab, ride, bus, flight, trip, ticket, tickets,
    hotel, restaurant, property, office, shop, store
"""
"""They carry no subject of their own."""

HARMLESS_PHRASES = """
    or (not|no), (bus|train) stop, stop at, return (flight|trip|journey), (long|longer|time) (before|until|till),
    the wait, wait time, (have|need) to wait, (i|we|it|bus|flight|train) leave, leave from, return (arrive|land), (zero|one|0|1) stop, next to
"""
"""In an aside, these do not mean what one of their words would."""

ABOUT_THE_ACTION = """
    (did|are|were|would) you, you (know|get|got|need|want), sure, mean, means, happens, really,
    safe, necessary, mandatory, required, fee, fees, charge, charged, charges, penalty, free, catch, risk,
    lose, discount, deal, best, reversible, reverse, reversed, undone, permanent, (it|this|that) final, cancelled, canceled,
    mind, decide, correct, right, ok, okay, should, must, more, extra, new, make, put, use, so (much|high|long), money back,
    lost, gone, deleted, removed, affect, affected, hurt, harm, point, reason, rush, problem, scam, legit,
    alternative, alternatives, way, better, bigger, smaller, larger, faster,
    sooner, fixed, updated, moved, corrected,
    too (much|expensive|high|late|early|long), say, said, told, agree, agreed, asked, hell, heck,
    still, (this|that|it|you) allowed
"""
"""With one of these, a question is about whether or how to act, so the user has not made up their mind."""

OTHERS = "they, their, them, there, he, his, him, she, her, the"
SELVES = (
    "it, its, this, that, i, i'm, me, my, we, us, our, you, your, one, ones, order, payment, account, money"
)
"""On a topic that no list has, a question must be about `OTHERS`, and name none of these."""

OWNER_LINKS = "of, for, to, in, i, we"
"""After a fact, these go on to say whose it is or what it is for: "the number I can call them on"."""

PROPOSES = "can, could, may, would"
"""A question that opens with one of these suggests something, as in "Could it go to my work address?"."""

REPORTS = "tell, know, check, find, wonder, wondering"
"""After one of these, "and if" goes on asking: "Tell me the address and if they have parking"."""
