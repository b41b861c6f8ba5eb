"""English, which is known well enough to read whole sentences, and symbols."""

from groundcall.consent.lexicon.kinds import Kind

_THAT_IS = "(that's|that is|it's|it is|this is)"
_I_AM = "(i'm|i am|we're|we are)"
_I_HAVE_YET_TO = "(i'll|i will|i should|we'll|we will|i need to|i have to|we have to|i'm going to|let me)"
_I_WANT = "(i want|i need|i'd like|i would like|i'd love|i would love|we want|we need|we'd like)"
_CAN_YOU = "(can you|could you|would you|will you|may you|can u|) (please|kindly|just|)"
_GOOD = "(good|fine|great|perfect|correct|right|accurate)"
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
    but, however, though, although, except, instead, rather, prefer, actually, only, half, partly, partially,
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
    yes, yeah, yea, yeh, yah, ye, yep, yeap, yup, yas, yse, yws, ues, y, aye, yessir, yes siree, uh huh,
    sure, sure thing, for sure, surely, certainly, definitely, absolutely, of course, by all means,
    most (certainly|definitely), indeed, exactly, precisely, very much so, affirmative, agreed, agree,
    affirm, approved, approve, accept, accepted, confirm, confirmed, (permission|) granted, (it's a|) deal,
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
    i confirm all (of it|of that|), {_I_AM} (sure|certain|positive), (i|) (sure|certainly) (do|am|would),
    (you|you've|you have) (got|gotten|have|nailed) (it|that|everything|all of that|it all), nailed it,
    {_THAT_IS} (it|the one|my request|my plan|the thing i want),
    {_THAT_IS} (just|exactly|precisely|) what (i|we) (want|need|wanted|needed|asked for|said|would like),
    {_THAT_IS} (just|exactly|) what (i'd like|i want to do),
    {_THAT_IS} (just|exactly|) what {_I_AM} (looking for|asking for|requesting)
"""

# These combine freely, since no sentence made of them alone can name anything new.
_GRAMMAR = """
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
    (that|this|the) one, (that|it|they|those|these|is|are|be|they're) all, all (of|) (that|this), all set,
    all of that's, everything (is|looks|sounds|seems|should|you said|you have),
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

ENGLISH = {
    Kind.NEGATION: "no, not, nope, nah, naw, n",
    Kind.OBJECTION: ",".join([_REFUSALS, _CORRECTIONS, _CONDITIONS, _SECOND_THOUGHTS, _SARCASM]),
    Kind.DOUBT: f"""
        {_I_AM} (all|) (good|fine|ok|okay|alright|all right|set|done), {_THAT_IS} (all|enough),
        (works|working|fine|good|ok|okay|right|correct) (now|again), they work, fine as,
        (good|works|fine|ok) for you, you (sure|ok|okay|good|alright), sure you (can|did|do|will|are),
        {_I_HAVE_YET_TO} do (it|that|this|so), (i|we) (can|could|did|got|was|will|have to), will call,
        yeah yeah, sure sure, just great, probably, i guess, i suppose, whatever, hm, hmm, um, uh, er, meh,
        (you|they) (agree|agreed|approved|confirmed), {_I_HAVE_YET_TO} (agree|approve|accept),
        the (right|correct), lol, sorry, oops
    """,
    Kind.TIME: """
        today, tonight, tomorrow, next, noon, midnight, morning, afternoon, evening, weekend,
        monday, tuesday, wednesday, thursday, friday, saturday, sunday
    """,
    Kind.YES: ",".join([_YESES, _ORDERS, _AFFIRMATIONS]),
    Kind.OKAY: "ok, okay, okey, oki, okie, okey dokey, k, kk, alright, alrighty, all right, i do, go on, 🆗",
    Kind.PRAISE: f"""
        correct, right, accurate, exact, true, good, fine, great, perfect, prefect, excellent, wonderful,
        fantastic, awesome, amazing, terrific, brilliant, lovely, splendid, superb, super, cool, nice, ideal,
        beautiful, delightful, fabulous, marvelous, flawless, impeccable, spotless, outstanding, phenomenal,
        neat, sweet, rad, swell, grand, acceptable, satisfactory, suitable, agreeable, convenient, helpful,
        spot on, on point, in order, good enough, about right, just (right|fine|perfect), much better,
        (is|that's|it's) the (right|correct) (one|), a (good|great|fine|perfect) (idea|plan|choice),
        all (is|are|looks|sounds|) (good|fine|correct|perfect), all is well,
        (that's|it's) (ok|okay|alright|all right|fine|all good) (by|with|for) (me|us),
        (sounds|looks|seems) (ok|okay|alright|all right),
        {_THAT_IS} all {_GOOD}, (is|are|they're) all {_GOOD}, is (very|) {_GOOD}, is (ok|okay),
        (is|sounds|looks) just great, {_THAT_IS} (even|) better, {_THAT_IS} all in order,
        (that's|that is) (the plan|the ticket|just the ticket), (that|it) (would|will) be it,
        (sounds|seems|looks) like (a|a good|a great|good) (plan|idea), (that|it) (all|) checks out,
        works (out|better|best|), (will|would|should|that'll|that'd|it'll|does) work (out|),
        work (out|) (fine|well|great|perfectly), (that|this|it) (will|would|should) do, that'll do,
        suits, (suit|suits) (me|us) (well|fine|), (that|it) (fits|will fit) (the bill|my schedule|),
        {_I_AM} (good|fine|ok|okay|happy) with (that|it|this), i (like|love) (it|that|this)
    """,
    Kind.POLITE: f"""
        please, pleas, pls, plz, kindly, thanks, thank (you|u), thx, ty, cheers, many thanks,
        {_THANKS} (so much|very much|a lot|a bunch|again|in advance|kindly),
        {_THANKS} (so much|very much|) for (that|this|helping|asking|checking|confirming|working with me),
        {_THANKS} (so much|very much|) for (you|the) (help|patience|assistance|time),
        (i|) appreciate (it|that|your help), (much|) appreciated, (good|great|nice|wonderful) (job|work),
        well done, (you've|you have) been (great|helpful|very helpful), you're (a genius|the best),
        {_THAT_IS} a (great|big) help, {_THAT_IS} all i (need|needed|want|wanted),
        hi, hello, hey, dear, good (morning|afternoon|evening), sir, ma'am, madam, mate, buddy, my friend,
        man, dude, bro, (best|kind|warm|) regards, sincerely, see you (then|there),
        have a (nice|good|great) day, sent from my (iphone|ipad|phone|android),
        no (problem|problems|worries|objection|objections|changes), not a problem, why not, (i|) can't wait,
        oh, ah, wow, yay, well, so, then, now, right (now|away), finally, by the way, btw,
        one (more|other) (thing|question), another question, (a|one|) quick question, just wondering,
        i forgot to ask, :), :-), 🙂, 😊, 😀, 😃, 😄, 😁, ☺, 🙏, ❤, 🎉
    """,
    Kind.FILLER: ",".join([_GRAMMAR, _SET_PHRASES, _NEEDING_A_YES]),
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
        (may|can) i ask (if|whether|),
        {_I_WANT} to know (if|whether|), i (just|) (need|want|wanted) to know (if|whether|),
        (i wonder|i was wondering|i was just wondering|i'm wondering|i am wondering) (if|whether|),
        (can|could|may) (i|we|you) (smoke|sit|eat|drink),
        (can|could|may|shall) (i|we) (bring|take|carry) (a|my|our|the|) (pet|pets|dog|dogs|cat|cats),
        (can|could) they (do|offer|serve),
        (does|did) it (say|mention) (if|whether), if you (can|could) tell me (if|whether|)
    """,
    Kind.WANTS: f"""
        {_CAN_YOU} (give|get|grab|send|show|find|provide) (me|us) (with|),
        {_CAN_YOU} (give|get|provide|share|find|forward), (can|could) you (please|) confirm,
        (can|could|may|shall) (i|we) (please|) (have|get|receive|see), can i've, would i be able to get,
        {_I_WANT} (to have|to get|), (i|i will|i would|i'll) (need|require)
    """,
}

THANKS_FOR = f"{_THANKS} (so much|very much|) for (your|all your|being so)"
"""The next word may be one that no list has. Not so after "thanks for" alone: "thanks for waiting"."""

UNSPOKEN = "also"
"""Left out before phrases are looked for, since it can stand in the middle of any of them."""

OFTEN_MISTYPED = """
    correct, right, perfect, great, confirm, confirmed, exactly, absolutely, definitely, ahead, proceed,
    that's, sounds, would, details, please, thanks, which, address, number, contact, reservation
"""
"""These are still recognised after one slip of the finger."""
