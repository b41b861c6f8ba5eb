"""The words of a request for a fact, such as "What's their phone number?".

Such an aside names a price, a fact or a feature. These have to be listed, since nothing but the word
tells "Is it furnished?" from "Is it wise?".
"""

_FEW = "(a|one|two|three|four|five|six|seven|eight|nine|ten|1|2|3|4|5|6|7|8|9|10)"
_YEAR = "(" + "|".join(str(year) for year in range(1950, 2031)) + ")"

PRICES = """
    much, cost, costs, price, prices, priced, pricey, pricing, expensive, costly, cheap, inexpensive,
    affordable, budget, high end, fare, total, bill, (i|we) pay, rate, rates, rent, run (me|us),
    (charge|charges) per (night|day|hour|person), (ride|rental|room|ticket|nightly|daily) (charge|charges)
"""

_WHERE = """
    address, location, located, where, where's, street, city, directions, destination, origin, station,
    stations, airport, airports, terminal, gate, platform, venue, held, headed, heading, travel, travels,
    traveling, travelling, fly, flies, flying, area, neighborhood, distance, far, (take|takes|taking) place
"""
_WHO = """
    phone, telephone, number, numbers, digits, contact, email, website, reach, call, name, names, named,
    called, whose, artist, singer, sings, director, directed, directs, directing,
    actor, actors, acts, acted
"""
_WHEN = f"""
    time, times, timing, when, when's, long, longer, duration, length, hours, many days, year, date, eta,
    wait, start, starts, starting, begin, begins, arrive, arrives, arriving, arrival, reaches, reaching,
    depart, departs, departing, departure, leave, leaves, leaving, land, landing, release, released,
    open, opening, closing, finish, end, ends,
    (came|come) out,
    {_FEW} (year|years) (ago|back|old), (from|in) {_YEAR}
"""
_WHAT = """
    tracking, receipt, confirmation, reference, status, weather, rating, ratings, rated, reviews, stars, star,
    kind, type, sort, category, model, policy, genre, cuisine, specialty, album, cast,
    score, review, brand, title, plot, specialize, dress code
"""
FACTS = ",".join([_WHERE, _WHO, _WHEN, _WHAT])
"""To ask for one of these is to ask to be told it."""

FEATURES = f"""
    (free|) (wifi|wi fi|parking), internet, laundry, washer, dryer, pool, gym, amenities, breakfast,
    furnished, unfurnished, furnish, furniture, pet, pets, dog, dogs, puppy, cat, cats, animals, allowed,
    (pets|dogs|cats|smoking) (ok|okay), smoking, smoke, seating, outdoor, outdoors, outside, patio, terrace,
    menu, food, vegetarian, vegetarians, veggie, veg, vegan, alcohol, liquor, drinks, beer, wine, bar,
    music, band, songs, entertainment, service, services, unisex, cosmetic, cosmetics, refundable, delivery,
    stops, transfers, layovers, connections, nonstop, {_FEW} (star|stars),
    (zero|one|0|1) (stop|stops|transfer|layover)
"""
"""One may ask whether there is such a thing. To ask for it is to change the action."""

LINKS = """
    the, a, an, their, its, it's, his, her, him, my, our, your, you, this, that, it, they, them, there, me,
    us, i, we, i'm, i'll, of, for, to, at, in, on, from, with, about, by, or, as well (as|), too, per, any,
    some, many, like, is, are, was, be, am, do, does, will, would, can, could, may, has, have, get, got, go,
    going, take, know, allow, offer, serve, provide, come, comes, find, what, what's, which, how, who, who's,
    whether, (which|that|this) one, exact, exactly, full, average, estimated, user, range, amount, nightly,
    night, day, person, live, details, information, info, an idea, a bit, a little, by any chance,
    by the way, (i|we) can use, can (i|we) use, for (my|our) reference,
    (in case|incase) (i|we) (get lost|have questions|need it),
    place, need, into, towards, out, here, gets, accept, more about, should (i|we) (call|go), very, again,
    above, expected
"""
"""They neither ask nor change anything."""

HARMLESS_PHRASES = """
    or (not|no), (bus|train) stop, stop at, (zero|one|0|1) stop, return (flight|trip|journey|arrive|land),
    (long|longer|time) (before|until|till), the wait, wait time, (have|need) to wait, next to,
    (i|we|it|bus|flight|train) leave, leave from
"""
"""In an aside, these do not mean what one of their words would."""

ABOUT_THE_ACTION = """
    (did|are|were|would) you, you (know|get|got|need|want), your name, sure, mean, means, happens, really,
    safe, necessary, mandatory, required, (this|that|it|you) allowed, still, should, must, mind, decide,
    fee, fees, charge, charged, charges, penalty, free, catch, risk, lose, discount, deal, (money|get) back,
    reversible, reverse, reversed, undone, permanent, (it|this|that) final, cancelled, canceled, lost, gone,
    deleted, removed, affect, affected, hurt, harm, correct, right, ok, okay, point, reason, rush, problem,
    more, extra, new, best, better, bigger, smaller, larger, faster, sooner, alternative, alternatives, way,
    make, put, use, fixed, updated, moved, corrected, so (much|high|long),
    too (much|expensive|high|late|early|long), say, said, told, agree, agreed, asked,
    hell, heck, waste, scam, legit, manager, supervisor, human, agent, a call, since, edit, prior, beforehand,
    the rest, sum, balance, recipient, payee, beneficiary, my money, credit, voucher, cash, downgrade,
    upgrade, replacement, period, plan end, dollars, euros, pounds, revoke, retract, withdraw, lesser,
    lawyer, hundred, thousand, fifteen, twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety
"""
"""With one of these, a question is about whether or how to act, so the user has not made up their mind."""

SELVES = """
    it, its, this, that, i, i'm, me, my, we, us, our, you, your, one, ones, order, payment, account, money,
    amount, card, bank
"""
"""These stand for the user or the action."""

LAST_SUBJECTS = "i, we, you, it, can, could"
"""Unknown words that end a clause after one of these are a verb: "Where do I complain?"."""

ABOUT_OTHERS = "they (have|serve|allow|sell|welcome|play), (who is|who's|who are) (the|in the)"
"""These ask about somebody or something beside the action, so what follows them counts as a feature."""

QUESTION_WORDS = "what, what's, what'll, which, where, where's, when, when's, who, who's, whose, how, how's"

OWNER_LINKS = "of, for, to, in, i, we"
"""After a fact, these go on to say whose it is or what it is for: "the number I can call them on"."""

CONTACTS = "address, phone, telephone, contact, rating, cost, price"
"""Whatever stands just before one of these says whose it is."""

CONJUNCTIONS = "when, where"
"""These set a condition before one of `PEOPLE`, and before anything but a verb if no "?" follows."""

PEOPLE = "i, i'm, i've, we, we're, you, you're, you've, my, our, he, she"

AFTER_A_QUESTION_WORD = "is, are, was, were, am, do, does, did, will, would, can, should, exactly"

PROPOSES = "can, could, may, would"
"""A question that opens with one of these suggests something, as in "Could it go to my work address?"."""

REPORTS = "tell, know, check, find, confirm, wonder, wondering"
"""After one of these, "and if" goes on asking: "Tell me the address and if they have parking"."""
