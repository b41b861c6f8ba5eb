"""English, which is known well enough to read whole sentences, and symbols."""

from groundcall.consent.lexicon.kinds import Kind

_THAT = "(that|this|it)"
_THAT_IS = "(that's|that is|it's|it is|this is)"
_I_AM = "(i'm|i am|we're|we are)"
_I_HAVE_YET_TO = "(i'll|i will|i should|we'll|we will|i need to|i have to|i'm going to|let me)"
_GOOD = "(good|fine|great|perfect|correct|right)"
_I_WANT = "(i want|i need|i'd like|i would like|i'd love|i would love|we want|we need|we'd like)"
_CAN_YOU = (
    "(can you|could you|would you|will you|may you|can u|) (please|also|kindly|also please|please also|)"
)

ENGLISH = {
    Kind.NEGATION: "no, not, nope, nah, naw, n",
    Kind.OBJECTION: f"""
        never, none, nothing, neither, nor, negative, nay, nvm, nevermind, nuh, uh uh, no way,
        don't, doesn't, didn't, isn't, aren't, wasn't, won't, wouldn't, can't, cannot, couldn't, shouldn't,
        haven't, hasn't, ain't, wrong, incorrect, mistake, mistaken, bad, false, disagree, refuse, decline,
        declined, deny, denied, reject, rejected, stop, abort, halt, quit, undo, revert, skip, scratch,
        forget, ignore, disregard, keep, leave (it|that|them|this), as (it|) is, myself, pass, hold, wait,
        hang on, pause, (one|a|just a) (second|sec|moment|minute|min), think (about|it over), thinking,
        but, however, though, although, except, instead, rather, prefer, actually, only, half, partly,
        partially, almost, nearly, mostly, if, unless, provided, providing, assuming, (as|so) long as,
        depends, depending, condition, until, till, before, after, once, first, later, yet, soon, sometime,
        someday, eventually, maybe, perhaps, possibly, unsure, changed, second (thought|thoughts), meant,
        other, another, different, else, less, lower, higher, cheaper, earlier, without, why, huh,
        what about, how about, what (happens|would happen|will happen), are you (sure|serious),
        kidding, joking, joke, jk, sike, psych, sarcasm, /s, you wish, dream on,
        (yeah|yea|ya) right, oh (great|wonderful), (sure|yeah|yes) whatever,
        make sure, be sure, correct (it|that|this|the|my),
        {_I_HAVE_YET_TO} (confirm|check|see|think|decide|ask|let you know|get back),
        👎, ❌, ✖, ✗, ✘, ❎, 🚫, ⛔, 🛑, ✋, 🙅
    """,
    Kind.DOUBT: f"""
        {_I_AM} (all|) (good|fine|ok|okay|alright|all right|set|done), {_THAT_IS} (all|enough),
        (works|working|fine|good|ok|okay|right|correct) now, good for you, fine without, fine as,
        (i'll|i will|i can|i could|we'll|we will|let me) do (it|that|this|so), yeah yeah, sure sure, yeah sure right, probably, i guess, i suppose,
        whatever, hm, hmm, um, uh, er, meh, lol, sorry, oops, just great
    """,
    Kind.TIME: """
        today, tonight, tomorrow, next, noon, midnight, morning, afternoon, evening, weekend,
        monday, tuesday, wednesday, thursday, friday, saturday, sunday
    """,
    Kind.YES: f"""
        yes, yeah, yea, yeh, yah, ye, yep, yeap, yup, yas, yse, yws, ues, y, aye, yessir, yes siree, uh huh,
        sure, sure thing, for sure, surely, certainly, definitely, absolutely, of course, by all means,
        indeed, exactly, precisely, affirmative, agreed, agree, approved, approve, accept, accepted,
        confirm, confirmed, granted, (it's a|) deal, you bet, bingo,
        (i|we) (do|can|hereby|) (confirm|agree|approve|accept|consent), {_I_AM} (sure|certain|positive),
        go ahead, go for it, go on with it, proceed, continue, carry on, (just|) do (it|that|so|this),
        please do, make it so, make it happen, let's (do|go with) (it|that|this), let's go, good to go,
        (you|you've|you have) (got|gotten|have|nailed) (it|that|everything|all of that|it all), nailed it,
        {_THAT_IS} (it|the one), please do (it|that|so|this), {_THAT_IS} (just|exactly|precisely|) what (i|we) (want|need|wanted|needed),
        {_THAT_IS} (just|exactly|) what (i'd like|i would like|i asked for|i want to do),
        (yes|yeah|yep) {_THAT_IS} all, {_THAT_IS} (just|exactly|) what {_I_AM} (looking for|asking for|requesting),
        {_I_WANT} (you|) to (proceed|continue|go ahead), (you can|please) go on, roger (that|),
        (i|you) sure (do|did|am|would), very much so, (i|we) (confirmed|confirm all), i confirm all of (it|that|this), sure do,
        (that's|that is) (what i said|the thing i want),  permission granted,
        👍, ✅, ✔, ✓, ☑, 👌, +1
    """,
    Kind.OKAY: "ok, okay, okey, oki, okie, okey dokey, k, kk, alright, alrighty, all right, 🆗",
    Kind.PRAISE: f"""
        correct, right, accurate, true, good, fine, great, perfect, prefect, excellent, wonderful,
        fantastic, awesome, amazing, terrific, brilliant, lovely, splendid, superb, super, cool, nice, ideal,
        acceptable, spot on, in order, works, (will|would|should|that'll|that'd|it'll|does) work,
        (that|this|it) (will|would|should) do, that'll do, suit (me|us) (well|fine|), suits (me|us) (well|fine), sounds like a plan,
        just (right|fine|perfect), all (is|are|looks|sounds|) (good|fine|correct|perfect), about right,
        {_THAT_IS} all {_GOOD}, (is|are|they're) all {_GOOD}, is (very|) {_GOOD}, (is|sounds|looks) just great,
        {_I_AM} (good|fine|ok|okay|happy) with (that|it|this), i (like|love) (it|that|this), on point,
        {_THAT_IS} all (accurate|true|in order), is (ok|okay), exact, helpful, (that|it) (all|) checks out,
        good enough, a (good|great|fine|perfect) (idea|plan|choice), (that|it) (fits|will fit) (the bill|my schedule|), flawless, impeccable, spotless,
        outstanding, phenomenal, neat, sweet, rad, swell, grand, satisfactory, suitable, agreeable, convenient,
        work out (fine|well|great|perfectly), (will|would|should) work out, (that|it) (would|will) be it,
        (sounds|seems|looks) like (a|) (good|great) (plan|idea), all is well, {_THAT_IS} (even|) better, suits (for|) (me|us), suits,
        the (right|correct) one, beautiful, delightful, fabulous, marvelous, (that's|that is) the plan,
        (that's|that is) (just|) the ticket, work (out|fine|well|great), works (out|better|best), much better
    """,
    Kind.POLITE: f"""
        please, pleas, pls, plz, kindly, thanks, thank (you|u), thx, ty, cheers, many thanks,
        (thanks|thank you) (so much|very much|a lot|a bunch|again|in advance|kindly),
        (thanks|thank you) (so much|very much|) for (that|this|helping|asking|checking|confirming),
        (thanks|thank you) (so much|very much|) for (your|you|the|all your) help,
        {_THAT_IS} all i (need|needed|want|wanted), {_THAT_IS} a (great|big) help,
        (thanks|thank you) for your (patience|assistance|time), 
        (i|) appreciate (it|that|your help), (much|) appreciated, (good|great|nice) (job|work), well done,
        hi, hello, hey, wow, yay, dear, man, dude, bro, see you (then|there), good (morning|afternoon|evening), sir, ma'am, madam, mate, buddy, my friend,
        (best|kind|warm|) regards, sincerely, sent from my (iphone|ipad|phone|android),
        no (problem|problems|worries|objection|objections|changes), not a problem, why not, (i|) can't wait,
        oh, ah, well, so, then, now, right (now|away), finally, also, by the way, btw, (a|one|) quick question, just wondering, i forgot to ask, one (more|other) (thing|question), another question,
        :), :-), 🙂, 😊, 😀, 😃, 😄, 😁, ☺, 🙏, ❤, 🎉
    """,
    Kind.FILLER: f"""
        (you|) to (do|hear|see|have), (i|we) (wanted|needed|asked for|requested|chose|picked),
        what {_I_AM} (after|looking for|waiting for|asking for), what i was (looking|hoping|asking) for,
        {_I_AM} (really|) looking forward (to|), (i|we) look forward to, (i've|i have) (verified|checked),
        (what|as) i would like (you|) to, (that's|that is) the (event|song|movie|place),
        summary, recap, instructions, choice, option, correctly, properly, exactly as, as (requested|planned),
        you (understand|understood|heard|figured it out),
        that, this, it, they, these, those, them, everything, the, my, your, you,
        that's, it's, they're, you're, everything's, that'll, it'll, that'd, it'd, (that|this|the) one, (the|that) thing,
        (that|it|they|those|these|is|are|they're) all, all (of|) (that|this),
        (all|all of|) (the|those|these|that|this|your|) (details|information|info|data) (you have|),
        (will|would|should|that'll|that'd|it'll|it'd) be, sounds, sound, looks, look, seems (to be|), seem,
        very, really, quite, totally, completely, perfectly, entirely, fully, pretty, much,
        (for|to|with|by) (me|us), with (that|it|this), (i|we) (do|would|am|are), work, i think, i believe,
        {_I_WANT} (it|that|this|to|the same), {_I_WANT} to (hear|see|watch) it, {_I_AM} (ready|happy), got it, 
        let's, you (can|may), (for|to) me too, like a plan, like a good (plan|idea), most, again, permission, to go,
        to (proceed|continue), further, go on, here, found, too, i see,
        what (i|we) (need|needed|would like), what (i|we|you) (just|have) (said|asked|asked for),
        what (i've|you've) (just|) (said|asked|asked for|requested), what i want (you|) to (do|hear|see|watch),
        (my|the|your) (request|plan|terms|arrangement), (with|to) (this|that|the|your) (arrangement|terms|plan),
        all of (that's|it is|that is), {_I_AM} (so|very|really|) excited, (please|) (get|try) (it|that),
        the same, all set, did, (what|as) (i|we|you) (said|want|wanted|asked for|requested|discussed)
    """,
    Kind.AND: "and, &, plus",
    Kind.AUXILIARY: "is, are, was, do, does, did, will, would, can, could, may, has, have",
    Kind.ASKS: f"""
        what, what's, what'll, which, where, where's, when, when's, who, who's, whose, how, how's, whether,
        (at|from|to|in|on|for|by|about) (what|which|where|whom|how),
        {_CAN_YOU} (tell me|just tell me|tell us|let me know|let us know|inform me|find out|figure out|check|see) (please|) (if|whether|),
        (do you know|do you happen to know|may i know|can i know|could i know|may i ask) (if|whether|),
        {_I_WANT} to know (if|whether|),
        (i just need|i just want|i also want|i also need|i'd also like|i would also like) to know (if|whether|),
        (i wonder|i was wondering|i was also wondering|i'm wondering|i am wondering) (if|whether|),
        do you (have|offer|allow|serve), (can|could) they (do|offer|serve|provide|accommodate),
        (can|could) you (please|) confirm (if|whether|what|where|when|which), (can|could|may) (i|we|you) (smoke|sit|eat|dine|drink),
        (can|could|may|shall) (i|we) (bring|take|carry|have) (a|my|our|the|) (pet|pets|dog|dogs|cat|cats)
    """,
    Kind.WANTS: f"""
        {_CAN_YOU} (give|get|grab|send|show|find|provide) (me|us) (with|),
        {_CAN_YOU} (give|get|provide|share|find|forward),
        (can|could|may|shall) (i|we) (please|also|) (have|get|receive), would i be able to get, can i've, {_I_WANT}, (i|i will|i'll) (also|) (need|require),
        {_I_WANT} to (have|get)
    """,
}

OFTEN_MISTYPED = (
    "correct, perfect, confirm, confirmed, exactly, details, address, number, please, sounds, which"
)
"""These are still recognised after one slip of the finger."""
