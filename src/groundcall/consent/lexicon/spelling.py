"""What shows that the words of a question are English, though no list could hold them all."""

BEFORE_A_NAME = "the, a, an, their, its, his, her, any, some, of, for, at, in, from, with, about"
"""After these, English may end on a name of two words: "the phone number of Alta Vista"."""

BEFORE_A_WORD = """
    cheap, expensive, costly, good, big, my, our, your, this, these, those, to, on, by, or, per, into, near,
    what, what's, which, who, who's, they, they're, there, many, is, are, be, very, have, has, serve, serves,
    offer, offers, allow, allows, accept, provide, sell, play, (is|was|does|will|did) (it|this|that|he), how,
    they do
"""
"""English expects a word of any kind after these."""

SMALL_WORDS = """
    it, it's, that, that's, him, he, she, them, you, me, us, i, we, i'm, i'll, as, well, too, like, so, up,
    out, off, down, over, between, around, through, towards, during, here, again, all, both, each, such, one,
    ones, was, were, am, been, do, does, did, will, would, can, could, may, had, get, gets, got, go, goes,
    going, know, need, want, where, where's, when, when's, whose, how's, whom, whether, just, exact, exactly,
    already, kind of, a bit, a little, a lot, really, refund, right
"""
"""They name nothing, so a question needs more than these."""

COMMON_WORDS = """
    come, came, take, took, find, call, reach, start, begin, end, finish, open, close, arrive, depart, leave,
    land, fly, travel, run, last, stay, live, work, sing, sang, act, star, direct, made, held, show, serve,
    offer, allow, welcome, enter, bring, smoke, eat, drink, sit, drive, ride, board, head, drop, pick, cover,
    give, make, release, produce, feature, include, care, handle, specialize, move, long, far, old, big,
    small, high, low, good, full, average, overall, main, local, outdoor, outside, inside, nearby, empty,
    ready, day, night, hour, minute, week, month, way, place, area, city, town, street, range, level, size,
    style, sort, code, list, line, site, type, score, model, brand, title, amount, room, house, home, hotel,
    office, shop, store, bar, food, meal, wine, music, song, movie, film, game, event, trip, flight, bus,
    train, car, cab, ticket, seat, service, person, people, customer, user, pet, dog, cat, wifi, wi fi,
    internet, laundry, alcohol, restaurant, property, salon, doctor, unisex, estimate, distance, fee,
    cosmetic, guy, side, rule, table, base, mile, tune, scene, vibe, theme, lease, band, stand, kid, child,
    children, man, men, woman, women, male, female, animal, puppy, doggie, year, today, stop, gate, zone,
    suite, unit, flat, bed, bath, bedroom, bathroom, kitchen, garden, floor, door, view, space, state, road,
    avenue, block, map, route, depot, hub, centre, stadium, arena, venue, clinic, spa, gym, cafe, pub, club,
    taxi, uber, plane, airline, vehicle, driver, sedan, van, beer, booze, cocktail, coffee, tea, lunch, meat,
    beef, chicken, pizza, pasta, sushi, salad, soup, rice, seafood, noodle, barbecue, steak, vegan, veg,
    veggie, chinese, japanese, thai, french, mexican, american, patio, terrace, air, hair, nail, makeup,
    teeth, face, skin, piano, pop, jazz, track, video, drama, role, lead, cast, crew, team, match, plot,
    figure, value, grade, rank, quote, wise, tax, tip, rate, detail, cheap, steep, deep, near, clean, clear,
    warm, cold, hot, wet, dry, loud, quiet, busy, easy, hard, late, soon, slow, large, huge, wide, top, fair,
    poor, rich, fresh, modern, popular, regular, similar, medium, premium, upscale, non, alone, per, approx,
    due, able, kind, same, whole, onboard, aboard, indoor, online, buy, sell, pay, spend, owe, meet, wear,
    visit, use, stream, perform, appear, occur, commence, happen, provide, prepare, cook, cater, permit,
    admit, receive, become, belong, contain, involve, hold, keep, put, set, sat, let, see, seen, look, say,
    read, write, wrote, written, sung, done, taken, given, known, shown, built, left, lie, fall, hit, hear,
    help, try, turn, walk, talk, speak, deal, treat, clock, kick, tee, washer, dryer
"""
"""With their plurals. One of these may end a question wherever it stands."""

ENDINGS = """
    ed, ing, ings, ion, ions, ment, ments, able, ible, ive, ives, ous, ful, less, ness, ship, wise, ish, ate,
    ates, ance, ence, ure, ures, age, ages, ice, ices, ine, ies, ian, ians, ist, ic, ical, ial, ual, ral, nal,
    or, ly, ty, ry, cy, ny, ey, ow, ew, ght, th, sh, tch, ck, ll, ss, ct, rt, rk, rd, ld, ound, ant, ent,
    ts, ds, ks, ls, ms, ns, ps, rs, ws, ys, cs, hes, ter, ner, ger, der, ber, ker
"""
"""A longer word that ends in one of these is taken for English."""
