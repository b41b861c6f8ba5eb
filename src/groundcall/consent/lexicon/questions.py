"""The words of a question that comes with a yes, such as "What's their phone number?".

Its topic is open. What is listed is what makes it more than a request to be told something.
"""

_FEW = "(a|one|two|three|four|five|six|seven|eight|nine|ten|1|2|3|4|5|6|7|8|9|10)"
_YEAR = "(" + "|".join(str(year) for year in range(1950, 2031)) + ")"
_HOW_DO_I = "(how|where|when) (do|can|could|should) (i|we)"

_TAKING_BACK = """
    reversible, irreversible, reverse, reversed, undone, permanent, permanently, final, binding, cancelled,
    canceled, revoke, retract, withdraw, dispute, recover, restore, rejoin, back, mind, decide, decision,
    lose, lost, loss, gone, deleted, removed, erased, wipe, wiped, survive, affect, affected, hurt, harm,
    happens, happen, happened, consequence, consequences, downside, overdrawn, expire, expired, end too
"""
_MISGIVINGS = """
    sure, certain, mean, means, really, safe, secure, wise, smart, sensible, worth, (good|bad) idea, risk,
    risky, catch, necessary, mandatory, required, (this|that) allowed, legal, still, should, must, ought,
    correct, right, ok, okay, point, reason, rush, hurry, problem, enough, sufficient, duplicate, twice,
    dangerous, trick, cheated, matter, cares, how come, scam, fraud, legit, real, genuine, trust, trustworthy,
    verified, matches, spelled, spelt, since, say, said, told, agree, agreed, asked, authorised, authorized,
    approved, approval, permission, terms, (did|do|are|were|will|would|have) you, who are you, your name,
    recommend, been paid, go through, hell, heck, earth, waste, stupid, crazy, complain, manager, supervisor,
    human, agent, a call, lawyer, so (much|high|long), too (much|expensive|high|late|early|long), prior,
    beforehand, period, recipient, payee, beneficiary, holder, balance, my money, the rest, sum,
    full (price|cost|amount)
"""
_FEES = """
    fee, fees, charge, charged, charges, surcharge, commission, interest, penalty, free, gratis, extra,
    additional, hidden, billed, (cost|pay|owe) (me|) anything, discount, deal, negotiable
"""
_PROPOSALS = f"""
    possible, possibility, (an|the|my) option, my options, (a|any|some) way, chance, alternative,
    alternatives, more, new, best, better, bigger, smaller, larger, lesser, faster, sooner, double, split,
    make, put, use, edit, added, fixed, updated, moved, corrected, postponed, delayed, credit, voucher, cash,
    downgrade, upgrade, replacement, exchanges, {_HOW_DO_I}
"""
_AMOUNTS = """
    dollars, euros, pounds, hundred, thousand, fifteen, twenty, thirty, forty, fifty, sixty, seventy, eighty,
    ninety
"""
DOUBTS = ",".join([_TAKING_BACK, _MISGIVINGS, _FEES, _PROPOSALS, _AMOUNTS])
"""With one of these, a question is about whether or how to act, so the user has not made up their mind."""

CHECKS = """
    i, i'm, my, we, our, she, (is|was) (it|this|that) (for|to|the), the one, (go|goes|sent) to,
    (it|this|that) (include|includes), order, payment, account, money, funds, amount, card, bank, refund, plan
"""
"""In a question that takes a yes or a no, these check the action itself: "Is it for Mario?"."""

PADDING = """
    (i|we) (can|could) (use|call|reach|contact), can (i|we) use,
    (in case|incase) (i|we) (get lost|have questions|need it), for (my|our) reference, by any chance,
    more (about|information|info|details|detail), once (more|again), you (have|know|think),
    do you (have|know|think), if you (can|could|know|have it), if possible, if any,
    final (price|cost|bill|total|destination), (i|we) (want|need|have|wish) to (call|contact|reach),
    total amount, (full|complete) (address|name), best (number|phone|contact|way to reach),
    that (would|will) be (great|good|helpful|nice), (would|will) be (great|good|helpful|nice)
"""
"""These can be left out of a question or a request, and it asks the same."""

HARMLESS = f"""
    {PADDING}, or (not|no), (bus|train|the|many|any|a|it|flight) stop, stop at,
    non (stop|smoking|veg|vegetarian),
    (more than|only|just|) (zero|one|two|0|1|2) (stop|stops|transfer|transfers|layover|layovers),
    {_FEW} (star|stars), {_FEW} (year|years) (ago|back|old), (from|in) {_YEAR}, (which|that|this) one,
    return (flight|flights|trip|journey|arrive|arrives|arrival|land|and), (the|my) return,
    (long|longer|time) (before|until|till), (the|a|my|long|estimated|expected) wait, wait time,
    (have|need) to wait, (i|we) wait, next to, (i|we|it|bus|flight|train|to) leave, leave from,
    free (wifi|wi fi|parking|internet|breakfast), (smoke|gluten) free,
    (charge|charges|fee) (per|a|each|for a) (night|day|hour|person), they (charge|make|use),
    (ride|rental|room|ticket|nightly|daily|cab) (charge|charges|fee), (pets|dogs|cats|smoking) (ok|okay),
    (pets|dogs|cats|smoking) (is|are) (ok|okay),
    {_HOW_DO_I} (find|reach|contact|call|phone|go|leave|depart|arrive|board|catch|land|expect),
    {_HOW_DO_I} get (there|to|on|off|in touch), should (i|we) (call|go|expect|pay), should (it|the),
    (i|we|my pet|my dog|my cat) (can|could|may|) (bring|smoke|sit|eat), (i|we) (be able|allowed) to,
    (my|our) (pet|pets|dog|dogs|cat|cats), accept (pets|dogs|cats|animals), (set|send) (me|us) back,
    to go through, (event|show|game|concert) (will|) (happen|happens|happening), new (york|orleans|jersey),
    where do (i|we) (have|need) to, (flight|trip) back, back then, (ok|okay) (for|with) (pets|dogs|cats),
    are you allowed (pets|to), (kind|type|sort) of, next (flight|bus|train), (any|what) other (stops|stop),
    (know|out|check|see|ask|wonder|wondering|tell me|curious) if, (a|my|our) (pet|dog|cat) with (me|us),
    (take|keep|have) (my|our|a|) (pet|pets|dog|dogs|cat|cats), (pets|dogs|cats) with (me|us), (my|our) ticket,
    how soon, (i|we) have to make, (do|will) (i|we) have (any|to transfer), (i|we) will make, stops,
    (total|much|expensive|long|many|far) (should|must), (flight|bus|train) will stop, first (pitch|stop),
    it goes through, until it, the way back, how much do (i|we) (owe|pay|have to pay|need to pay),
    {_HOW_DO_I} (pick|get it|meet)
"""
"""In a question, these do not mean what one of their words would."""

PRICES = "cost, costs, price, prices, pricing, fare, total, bill, rate, rates, rent, expense"

ABOUT_PRICE = f"{PRICES}, much, pay, owe, priced, pricey, expensive, costly, cheap, inexpensive, affordable"
"""After a mere "OK" or a "but", a user who asks about these is still weighing."""

INFORMATION = """
    information, info, details, detail, address, addresses, location, directions, destination, origin,
    station, stations, airport, venue, phone, telephone, number, numbers, digits, contact, email, website,
    name, names, time, times, timing, duration, length, hours, year, date, eta, tracking, receipt,
    confirmation, reference, status, rating, ratings, review, reviews, stars, kind, type, category, policy,
    departure, arrival, start, starting, city, distance, rules, menu, genre, singer, actor, actors, model,
    score, amenities, cuisine, director, artist, album
"""
"""To be given one of these is to be told it. To be given anything else changes the action."""

LOOSE_ENDS = "too, as well, (going|coming|) (to|from), just in case, exactly, again, (would|will) you"
"""These only finish the question before them: "Where is it from and going to?"."""

ORDERS = """
    add, give, take, send, use, put, make, do, have, get, set, let, bring, pay, go, with, try, call, text,
    mail, deliver
"""
"""A clause that starts with one of these has stopped asking."""

AFTER_AN_ORDER = "the, a, an, it, them, him, her, me, us, my, our, this, that, up, everything"
"""The word before one of these is taken for a verb."""

ADDITIONS = "one, ones, too, my, our"
"""With one of these, what follows an "and" may add to the action, and not to the question."""

DEGREES = "much, so, low, high, under, over, below, above"
"""With one of these, "and if" starts a condition."""

WHERE_AND_WHEN = "where, where's, when, when's"
"""These ask for a fact with no other word to name it."""

SELVES = "it, this, that, i, i'm, me, my, we, us, our, you, your, order, payment, account, money, card"
"""These stand for the user or the action."""

QUESTION_WORDS = "what, what's, what'll, which, where, where's, when, when's, who, who's, whose, how, how's"

AUXILIARIES = "is, are, was, were, am, do, does, did, has, have, will, would, can, should"

IN_A_REQUEST = """
    the, a, an, their, its, it's, his, her, your, them, me, us, i, we, i'd, i'll, i'm, you, to, be, able,
    would, will, just, like, love, need, want, have, get, give, provide, send, share, know, see, find, out,
    obtain, with, of, for, about, on, some, any, all, few, bit, little, this, that, these, those, there, too,
    as, well, again, or, exact, exactly, best, average, overall, estimated, approximate, expected, user,
    customer, street, range, level, list, idea, drink, figure, per, night, nightly, daily, pet, bus, train,
    flight, event, ticket, ride, room, end, ending, departing, arriving, landing, leaving, following, good,
    current, really
"""
"""Around a piece of information, these ask for it and offer no value of their own."""

OWNER_LINKS = "of, for, to, in, at, about, on, that, where, so, i, we, from, it, they, the, you"
"""After a piece of information, these go on to say whose it is or what it is for."""

CONTACTS = "address, phone, telephone, contact, rating, cost, price, policy"
"""Whatever stands just before one of these says whose it is."""

GUESSED = "name, address, date, number, email"
"""To ask whether one of these has some value may be to correct it: "Is the name Lopes?"."""

CONJUNCTIONS = "when, where"
"""These set a condition before one of `PEOPLE`, and before anything but a verb if no "?" follows."""

PEOPLE = "i, i'm, i've, we, we're, you, you're, you've, my, our, he, she"

PROPOSES = "can, could, may, would"
"""A question that opens with one of these suggests something, as in "Could it go to my work address?"."""

REPORTS = "tell, know, check, find, figure, look, see, ask, inform, confirm, wonder, wondering"
"""An opener with one of these asks to be told: "Tell me the address", "Do you know if they have parking"."""
