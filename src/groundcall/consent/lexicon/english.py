"""English, which is known well enough to read whole sentences, and symbols."""

from groundcall.consent.lexicon.kinds import Kind

_THAT_IS = "(that's|that is|it's|it is|this is)"
_I_AM = "(i'm|i am|we're|we are)"
_I_HAVE_YET_TO = "(i'll|i will|i should|we'll|we will|i need to|i have to|we have to|i'm going to|let me)"
_I_WANT = "(i want|i need|i'd like|i would like|i'd love|i would love|we want|we need|we'd like)"
_CAN_YOU = "(can you|could you|would you|will you|may you|can u|) (please|kindly|just|)"
_GOOD = "(good|fine|great|perfect|correct|right|accurate)"
_PETS = "(pet|pets|dog|dogs|cat|cats)"
_THANKS = "(thanks|thank you)"

_REFUSALS = """
    never, none, nothing, neither, nor, negative, nay, nvm, nevermind, nuh, uh uh, no way,
    don't, doesn't, didn't, isn't, aren't, wasn't, won't, wouldn't, can't, cannot, couldn't, shouldn't,
    haven't, hasn't, ain't, wrong, incorrect, mistake, mistaken, bad, false, disagree, refuse, decline,
    declined, deny, denied, reject, rejected, stop, abort, halt, quit, undo, revert, skip, scratch, forget,
    ignore, disregard, keep, leave (it|that|them|this), as (it|) is, myself, pass,
    👎, ❌, ✖, ✗, ✘, ❎, 🚫, ⛔, 🛑, ✋, 🙅
"""
_CORRECTIONS = """
    although, except, instead, rather, prefer, actually, only, half, partly, partially,
    almost, nearly, mostly, changed, meant, other, another, different, else, less, lower, higher, cheaper,
    earlier, without, what about, how about, correct (it|that|this|the|my)
"""
_CONDITIONS = """
    if, unless, provided, providing, assuming, (as|so) long as, depends, depending, condition, until, till,
    before, after, once, first, whenever, make sure, be sure
"""
_SECOND_THOUGHTS = f"""
    hold, wait, hang on, pause, (one|a|just a) (second|sec|moment|minute|min), think (about|it over),
    thinking, second (thought|thoughts), later, yet, soon, sometime, someday, eventually, maybe, perhaps,
    possibly, unsure, (i need|we need|i want|give me|give us) (some|a little|a bit of|) time,
    {_I_HAVE_YET_TO} (confirm|check|see|think|decide|ask|let you know|get back),
    confirm (the|your|my|) details, why, huh, what (happens|would happen|will happen), are you (sure|serious)
"""
_SARCASM = """
    kidding, joking, joke, jk, sike, psych, sarcasm, /s, you wish, dream on, (yeah|yea|ya) right,
    oh (great|wonderful), (sure|yeah|yes) whatever, what (a|an)
"""

_YESES = """
    yes, yest, yesm, yesy, yers, yres, tyes, yeag, yeaj, yupe, yepe, yeas, yeps, yez, yed, ys, tes, yesh,
    yeah, yea, yeh, yeha, yaeh, yip, yah, ye, yep, yeap, yup, yas, yse, yws, ues, y, aye, yessir, yes siree,
    uh huh, (right|correct) o, righto, sure enough, sure, sure thing, for sure, surely, certainly, definitely,
    absolutely, of course, by all means, most (certainly|definitely), indeed, exactly, precisely,
    very much so, affirmative, agreed, agree, affirm, approved, approve, accept, accepted, confirm, confirmed,
    (permission|) granted, (it's a|) deal, you betcha, yessum, yeppers, yuppers, undoubtedly, without a doubt,
    no doubt, positively, gladly, with pleasure, bull's eye, bullseye, amen, count me in, let's get it done,
    you bet, bingo, roger (that|), lgtm, 👍, ✅, ✔, ✓, ☑, 👌, +1
"""
_ORDERS = f"""
    go ahead, go for it, go on with it, (please|) make (it|that) now, (you can|please) go on, proceed,
    continue, carry on, (just|please|) do (it|that|so|this), (please|pleas|pls) do, make it so,
    make it happen, let's (do|go with) (it|that|this), let's go, good to go,
    {_I_WANT} (you|) to (proceed|continue|go ahead)
"""
_AFFIRMATIONS = f"""
    (i|we) (do|can|hereby|) (confirm|agree|approve|accept|consent|authorize|authorise), (i|we) confirmed,
    (i|we) confirm (all|all of it|all of that|everything|it all), {_I_AM} (sure|certain|positive),
    (i|) (sure|certainly) (do|am|would), (it|that) (sure|certainly) (is|does),
    (you|you've|you have) (got|gotten|have|nailed) (it|that|everything|all of that|it all), nailed it,
    {_THAT_IS} (it|the one|my request|my plan|the thing i want),
    {_THAT_IS} (just|exactly|precisely|) what (i|we) (want|need|wanted|needed|asked for|said|would like),
    that was (just|exactly|) (what i said|what i wanted|what i asked for|my request|my plan),
    (sounds|seems|looks) (just|exactly|) (like|as) what (i|we) (want|need|wanted|needed),
    {_THAT_IS} (just|exactly|) what (i|we) (said|requested|had in mind|like|would like to do),
    {_THAT_IS} (just|exactly|) what (i|we) (meant|asked|had asked for|was looking for|was thinking),
    {_THAT_IS} what i'm talking about, {_THAT_IS} the (exact|very) (thing|one) (i want|),
    you (understood|heard) (me|) (correctly|perfectly),
    {_THAT_IS} (just|exactly|) what (i'd like|i want to do),
    {_THAT_IS} (just|exactly|) what {_I_AM} (looking for|asking for|requesting)
"""

# These combine freely, since no sentence made of them alone can name anything new.
_GRAMMAR = """
    thst's, tht, thta, taht, teh,
    i, we, i'm, we're, i've, i'd, me, us, my, you, you're, you've, your, it, they, them, the, that, this,
    these, those, that's, it's, they're, everything's, that'll, it'll, that'd, it'd, let's, am,
    very, really, quite, totally, completely, perfectly, entirely, fully, pretty, much, too, here,
    correctly, properly, further, asap, sounds, sound, looks, look, seems, seem, work, found, process, same,
    thing, request, requested, requesting, plan, planned, terms, arrangement, summary, recap, instructions,
    requirements, choice, option, permission, wanted, needed, asked, asking, chose, picked, discussed,
    understand, understood, verified, checked, ready, happy, excited, glad, pleased,
    satisfied, valid, details, information, info, data
"""
# Each has a word that could change the action if it stood elsewhere, as "all" and "one" could.
_SET_PHRASES = f"""
    (that|this|the) one, {_THAT_IS} the, (that|it|they|those|these|is|are|be|they're) all,
    all (of|) (that|this), all set, all of that's,
    everything (is|looks|sounds|seems|should|you said|you have),
    all (of|) (the|those|these|your) (details|information|info|data), should be,
    what (i|we|you|i'm|we're|i've|you've|i'd) (just|have|) (said|want|need|like|would like|am after|),
    as (i|we|you) (just|have|) (said|want|need), (sounds|sound|looks|seems|i'll) like,
    (please|) (get|try) (it|that), we do, i think, i believe, figured it out, as soon as possible,
    {_I_WANT} (it|that|this|to|the same), {_I_WANT} to (hear|see|watch) it, (look|looking) forward (to|),
    (looking|hoping|waiting) for, what i was, (for|to|with|by) (me|us),
    (will|would|that'll|that'd|it'll|it'd) be, (seems|seem) to be, got it, you (got|heard|have),
    (with|to) (it|this|that|the|your) (arrangement|terms|plan), with it, as (requested|planned),
    (asked|asking) for, (have|had) in mind, you to do, (for|with) (the|that|this|my),
    to (do|hear|see|go|proceed|continue)
"""
# Alone, these are also how people decline, or how they ask to see the details.
_NEEDING_A_YES = f"""
    (that's|it's) (ok|okay|alright|all right), it's (fine|all good), (that's|that is) everything,
    (that's|that is) (my order|the event|the place|the song|the movie),
    please confirm, {_I_WANT} to confirm
"""
# Everyday words about the conversation, the plan and how the user feels. None names a thing, a person, an
# amount or a time that the action could be changed to.
_CHAT = f"""
    a, an, be, been, being, have, had, having, do, doing, were, we'll, we'd, we've, i'll, you'll, our, as,
    just, even, always, truly, clearly, simply, basically, entire, whole thing, possible, got, gotten, heard,
    hear, hearing, listened, listening, said, say, stated, mentioned, described, listed, noted, repeated,
    provided to me, gave, given, told, made, mean, feel, hoping, hoped, like, liked, love, loved, enjoy,
    desire, desired, expect, expected, intended, trying, want, need, needs, looking, appears, appear, sounded,
    working, worked, fit, fits, match, matches, meets, suit, confirming, confirmation, approval, accepting,
    agreeing, proceeding, verify, finalize, finalise, complete, booked, reserved, scheduled, ahead, forward,
    immediately, quickly, best, well, fun, nicely, wonderfully, accurately, spot, help, helping, assistance,
    assistant, effort, efforts, job, idea, plans, detail, things, stuff, selection, preference, preferences,
    requirement, specifications, criteria, answer, response, statement, wishes, grateful, thankful, delighted,
    thrilled, eager, interested, comfortable, lot, lots, bunch, much obliged, baby, friend, pal, boss,
    (to|for|of|on|in|with|about|at) (it|that|this), (of|on|in|about) (me|us), (to|for) (do|be|have|get),
    to (confirm|book|reserve|buy|purchase|make|play|watch|schedule|know|ask|add|rent|attend|visit|start),
    (get|make|start|set|put|fix|lock|run|save) (it|that|this) (done|up|in|through|started|going|), get going,
    (you|you've|you have) (can|may|) (start|begin|go), please (start|begin), let's (start|begin|roll),
    (got|have|get|understood|understand|heard|confirm|with) (everything|it all|all of it), it all, lol,
    talking about, that (will|would) be all, on all (counts|accounts|points), (i'd|i would) like you,
    (is|that's|it's) all, all (is|are|looks|sounds|seems), to a (t|tee), on the (nose|money|dot|head|mark),
    (hit|) the nail, my schedule, my needs, (i'm|i am|) sorry (for|about) the (confusion|trouble|mix up),
    {_THAT_IS} all (for now|i need for now|), (a few|a couple of|some|a couple|two|2) (more|) questions,
    (one|a) (last|final) (thing|question), what (i|we|i'm|we're|i've|we've|i'd|i'll|you've),
    (is|that's|it's|exactly|just) (what|how|where) (i|we|you), (is|that's|it's) what's, planning, imagined,
    picture, pictured, typed, wrote, written, shown, showed, specified, indicated, entered, selected, chosen,
    agreed on, agreed upon, captured, covers, sums, summed, summarized, summarised, recapped, laid out,
    figured, succeeded, achieved, fulfilled, satisfies, suited, pleases, serves, helps, helped, checks,
    adds up, makes sense, make sense, getting, making, processing, execute, initiate, secure, authorize,
    authorized, authorise, consent, blessing, green light, word, words, honestly, obviously, naturally,
    entirely, utterly, extremely, incredibly, especially, actual, real, such, for real, perfection, pleasure,
    joy, relief, success, winner, star, lifesaver, wizard, champ, chief, pro, kind of you, efficient, quick,
    fast, listener, ears, attention, patience, support, info you gave, facts, points, particulars,
    description, intention, intent, goal, aim, desires, suggestion, proposal, pumped, stoked, psyched, hungry,
    confident, convinced, certain, positive, clear, settled on, anyway, anyways, yo, ha, haha, hooray, woohoo,
    whew, phew, boy, gosh, goodness, honey, darling, folks, on my behalf, (from|on) my (side|end|part),
    as far as i (know|can tell|can see), in my (opinion|view), (right|straight) away, at once,
    (you|you've|you have) (got|have|nailed) it (right|) (again|this time), this time, at last
"""

ENGLISH = {
    Kind.NEGATION: "no, not, nope, nah, naw, n",
    Kind.OBJECTION: ",".join([_REFUSALS, _CORRECTIONS, _CONDITIONS, _SECOND_THOUGHTS, _SARCASM]),
    Kind.BUT: "but, however, though",
    Kind.AGAIN: "again, (for|) (a|the|) second time, once (more|again), one more time",
    Kind.DOUBT: f"""
        {_I_AM} (all|) (good|fine|ok|okay|alright|all right|set|done), {_THAT_IS} enough,
        (good|great) question, for now, you should, (to|for) (you|them),
        (i|we|i've|we've) (have|had|) (done|made|booked|reserved) (it|that|this),
        (works|working|fine|good|ok|okay) (now|again), they work, fine as, (good|works|fine|ok) for you,
        you (sure|ok|okay|good|alright), sure you (can|did|do|will|are),
        {_I_HAVE_YET_TO} do (it|that|this|so), (i|we) (can|could|did|will|have to), will call, yeah yeah,
        sure sure, just great, probably, i guess, i suppose, whatever, hm, hmm, um, uh, er, meh,
        (you|they) (agree|agreed|approved|confirmed), {_I_HAVE_YET_TO} (agree|approve|accept),
        the (right|correct), sorry, oops
    """,
    Kind.TIME: """
        today, tonight, tomorrow, next, noon, midnight, morning, afternoon, evening, weekend,
        january, february, april, june, july, august, september, october, november, december,
        monday, tuesday, wednesday, thursday, friday, saturday, sunday
    """,
    Kind.YES: ",".join([_YESES, _ORDERS, _AFFIRMATIONS]),
    Kind.OKAY: "ok, okay, okey, oki, okie, okey dokey, k, kk, alright, alrighty, all right, i do, go on, 🆗",
    Kind.PRAISE: f"""
        righ, righrt, rite, righty, goood, gud, grear, fime, fien, correct, right, accurate, exact, true,
        good, fine, great, perfect, prefect, excellent, wonderful, fantastic, awesome, amazing, terrific,
        brilliant, lovely, splendid, superb, super, cool, nice, ideal, beautiful, delightful, fabulous,
        marvelous, flawless, impeccable, spotless, outstanding, phenomenal, neat, sweet, rad, swell, grand,
        acceptable, satisfactory, suitable, agreeable, convenient, helpful, stellar, magnificent, marvellous,
        glorious, sublime, exquisite, incredible, tremendous, fab, dandy, peachy, groovy, dope, nifty,
        smashing, ace, golden, solid, top notch, optimal, appropriate, adequate, reasonable, pleasing, doable,
        workable, satisfying, precise, fantastico, right on, dead on, bang on,
        (sounds|looks|seems) (fun|exciting|delicious|fair), (the|a) (perfect|ideal) (one|fit|match),
        (got|have|heard|understood) (it|that|me|everything|it all|this|them) (all|) (right|correct|correctly),
        (i|we) (would|) (like|love) the sound of (it|that), (i'd|i would|we'd|we would) (love|like) that,
        (i|we) (am|are) (okay|ok|satisfied|pleased) with (it|that|this), (that|this|it) (does it|is the plan),
        (okay|ok|alright) (by|with|for) (me|us), (will|would|should|that'll|that'd) be (ok|okay|alright),
        (meets|matches|fits|suits) (my|our) (needs|requirements|request|plans), do the (trick|job),
        the (right|correct) (details|information|info|data|idea|plan|reservation|booking),
        (it|that) all right, (is|that's|it's|are|sounds|looks) (all|) right now, spot on, on point,
        (that's|that is) more like it, (sounds|sound) like (fun|a winner), 100 % (right|correct), in order,
        good enough, about right, just (right|fine|perfect), much better,
        (is|that's|it's) the (right|correct) (one|), a (good|great|fine|perfect) (idea|plan|choice),
        all (is|are|looks|sounds|) (good|fine|correct|perfect), all is well,
        (that's|it's) (ok|okay|alright|all right|fine|all good) (by|with|for) (me|us),
        (sounds|looks|seems) (ok|okay|alright|all right), {_THAT_IS} all {_GOOD},
        (is|are|they're) all {_GOOD}, is (very|) {_GOOD}, is (ok|okay), (is|sounds|looks) just great,
        {_THAT_IS} (even|) better, {_THAT_IS} all in order,
        (that's|that is) (the plan|the ticket|just the ticket), (that|it) (would|will) be it,
        (sounds|seems|looks) like (a|a good|a great|good) (plan|idea), (that|it) (all|) checks out,
        works (out|better|best|), (will|would|should|that'll|that'd|it'll|does) work (out|),
        work (out|) (fine|well|great|perfectly), (that|this|it) (will|would|should) do, that'll do, suits,
        (suit|suits) (me|us) (well|fine|), (that|it) (fits|will fit) (the bill|my schedule|),
        {_I_AM} (good|fine|ok|okay|happy) with (that|it|this), i (like|love) (it|that|this)
    """,
    Kind.POLITE: f"""
        please, pleas, pls, plz, kindly, thanks, thank (you|u), thx, ty, cheers, many thanks,
        {_THANKS} (so much|very much|a lot|a ton|a million|a bunch|again|in advance|kindly),
        {_THANKS} (so much|very much|) for (that|this|helping|asking|checking|confirming|working with me),
        {_THANKS} (so much|very much|) for (you|the|all the) (help|patience|assistance|time),
        (i|) (really|) appreciate (it|that|your help|the help|your assistance), (much|) appreciated,
        (good|great|nice|wonderful) (job|work), well done,
        (you've|you have) been (great|helpful|very helpful), you're (a genius|the best),
        {_THAT_IS} a (great|big) help, {_THAT_IS} all i (need|needed|want|wanted), hi, hello, hey, dear,
        good (morning|afternoon|evening), sir, ma'am, madam, mate, buddy, my friend, man, dude, bro,
        (best|kind|warm|) regards, sincerely, see you (then|there), have a (nice|good|great) day,
        sent from my (iphone|ipad|phone|android), no (problem|problems|worries|objection|objections|changes),
        not a problem, why not, (i|) can't wait, oh, ah, wow, yay, well, so, then, now, right (now|away),
        finally, by the way, btw, one (more|other) (thing|question), another question,
        (a|one|) quick question, just wondering,
        (just|) (one|a) (more|last|final|quick|small|other) (detail|query|question|thing), out of curiosity,
        (just|) another (detail|thing|query), lastly, additionally, in addition, furthermore, besides that,
        in the meantime, meanwhile, while you're at it, while we're at it, if you (please|don't mind),
        i forgot to ask, :), :-), 🙂, 😊, 😀, 😃, 😄, 😁, ☺, 🙏, ❤, 🎉
    """,
    Kind.FILLER: ",".join([_GRAMMAR, _SET_PHRASES, _NEEDING_A_YES]),
    Kind.CHAT: _CHAT,
    Kind.AND: "and, &, plus",
    Kind.AUXILIARY: "is, are, was, does, did, will, would, can, could, may, has",
    Kind.ASKS: f"""
        what, what's, what'll, which, where, where's, when, when's, who, who's, whose, how, how's, whether,
        (at|from|to|in|on|for|by|about) (what|which|where|whom|how), exactly (how|when|where),
        (do|have) (they|i|we), do you (have|offer|allow|serve), have you,
        {_CAN_YOU} (tell|tell me|tell us|let me know|let us know|inform me) (please|) (if|whether|),
        {_CAN_YOU} (find out|figure out|look up|check|see) (if|whether|),
        (can you|could you|) (please|) confirm (if|whether|what|where|when|which),
        (do you know|do you happen to know|may i know|can i know|could i know) (if|whether|),
        (may|can) i ask (if|whether|), {_I_WANT} to know (if|whether|),
        i (just|) (need|want|wanted) to know (if|whether|),
        (i wonder|i was wondering|i was just wondering|i'm wondering|i am wondering) (if|whether|),
        (can|could|may) (i|we|you) (smoke|sit|eat|drink|dine),
        (can|could) (i|we) (get|order|buy) (a|) (drink|drinks|alcohol|beer|wine|liquor) there,
        (can|could|may) (pets|dogs|cats|vegetarians|kids),
        (can|could|may) (i|we) (reach|contact|call|phone) (them|him|her|the),
        (can|could|may) (i|we) (please|) (know|now|find out) (if|whether|), remind me,
        (i'm|i am) interested (in knowing|to know), (do|did) (you|u) (provide|happen to have|have any idea),
        do (the|these|those|pets), {_CAN_YOU} (tel|say|explain|specify|mention|clarify) (me|) (if|whether|),
        {_I_WANT} to (find out|ask|learn) (if|whether|), i'm curious (if|whether|about),
        any idea (if|whether|), (i'll|i will|i would|i'd) (need|want|like) to know (if|whether|),
        (can|could|may|shall) (i|we) (bring|take|carry|have|keep) (a|my|our|the|) {_PETS},
        (can|could) they (do|offer|serve),
        (do|would) you mind (telling me|letting me know|checking|finding out) (if|whether|),
        would you (happen to|) know (if|whether|), (am i|are we) allowed to,
        is it (ok|okay|possible) to (smoke|sit|eat),
        is it (ok|okay|possible) to (bring|have|keep|take) (a|my|our|) {_PETS},
        (does|did) it (say|mention) (if|whether), if you (can|could) tell me (if|whether|)
    """,
    Kind.WANTS: f"""
        {_CAN_YOU} (give|get|grab|send|show|find|provide) (me|us) (with|),
        {_CAN_YOU} (give|get|provide|share|find|forward), (can|could) you (please|) confirm,
        (can|could|may|shall) (i|we) (please|) (have|get|receive|see), can i've, would i be able to get,
        {_I_WANT} (to have|to get|), (i|i will|i would|i'll|i'd) (need|require),
        (can|could) you (please|) confirm (for me|to me), let me (have|get),
        (do|would) you mind (giving|getting|sending) me, help me with, (i'd|i would) appreciate,
        (what|how) about (their|its|his),
        {_CAN_YOU} (supply|fetch|list|text|look for|search for|pull up) (me|)
    """,
}

LINKS = "to, for, of, with, on, in, at, by, about, up, out"
"""With nothing new to link, these are harmless."""

WHOLES = "all, everything, every, each, whole, one"
"""Harmless in a sentence that praises, and orders nothing."""

POINTERS = f"this, that, these, those, {_THAT_IS} the"

PROPOSALS = """
    booking, reservation, appointment, visit, flight, trip, journey, room, hotel, house, apartment, place,
    table, restaurant, ticket, tickets, ride, cab, car, bus, song, music, track, movie, film, event, order,
    payment, action, schedule, itinerary, time, date, setup
"""
"""What people call the thing that was proposed, after one of `POINTERS`."""

HEDGES = "i think, i believe, as far as i (know|can tell|can see)"
"""These weaken a yes, unless they lead up to praise."""

FAINT_PRAISE = "great, fine"
"""At the start of a clause these say no more than "OK" does."""

THANKS_FOR = f"{_THANKS} (so much|very much|) for (your|all your|being so)"
"""The next word may be one that no list has. Not so after "thanks for" alone: "thanks for waiting"."""

UNSPOKEN = "also"
"""Left out before phrases are looked for, since it can stand in the middle of any of them."""

OFTEN_MISTYPED = """
    correct, right, perfect, great, confirm, confirmed, exactly, absolutely, definitely, ahead, proceed,
    that's, sounds, would, details, please, thanks, which, address, number, contact, reservation, works,
    excellent, wonderful, fantastic, awesome, alright, indeed, certainly, everything, enough, thank
"""
"""These are still recognised after one slip of the finger."""
