"""The English phrases by which a sentence is read. All are matched against lower-case text."""

from groundcall.claims.patterns import Pattern, word_set

# What stands before a verb. The patterns are matched against the words before it, less the adverbs.

ADVERBS = word_set("""also now just successfully already all both fully then therefore since finally indeed
    immediately officially actually automatically partially permanently temporarily recently previously
    quickly hereby correctly safely duly""")
FRESH = word_set("now just successfully")
"""Says that it happened in this conversation."""
NOT_BEFORE_A_DEED = word_set("""the a an your my our their his her its any be you you've not never no if
    once when of for with in on to as get than well""")
"""After one of these a past form is an adjective, a possibility or the user's own deed."""

SPEAKER = Pattern(
    r"(?:\b(?:i|we)(?:'ve| have| had)?|\bour \w+(?: \w+)? has|^have)(?: (?:gone|went) ahead and)?\Z"
)
PERFECT = Pattern(r"(?:\b(?:has|have|had)|'s|'ve) (?:been|gotten)\Z|(?:\b(?:is|are)|'s|'re) being\Z|\bgot\Z")
PAST = Pattern(r"\b(?:was|were)\Z")
PRESENT = Pattern(
    r"""(?:\b(?:is|are)|'re|(?:\bit|that|thing|order|refund|card|payment|booking)'s
    |\bconsider (?:it|that)|\b(?:shows|marked) as)\Z"""
)
BE = Pattern(r"\b(?:is|are|was|were|be)\b")
JOINED = Pattern(r"(?:\band|,|&)\Z")
EARLIER_SPEAKER = Pattern(
    r"\b(?:i|we)(?:'ve| have| \w+ed| found| sent| read)\b(?! not| no\b)(?!.*\byou \w+ed\b)"
)
EARLIER_PERFECT = Pattern(r"\b(?:has|have) been \w+")
ACHIEVED = Pattern(
    r"""\b(?:i|we)(?: did(?! not)|(?: was able| were able| managed|(?:'ve| have) (?:been able|managed)) to)
    \ (?:\w+ly )?(\w+)"""
)

# Claims with few words.

OBJECT = Pattern(
    r""" (?:(?:your|the|an?|it|them|you|both|all|that|this)\b|[$\u20ac\u00a3#]
    |(?!on |in |at )(?:\w+ )?#?[a-z_-]*\d)"""
)
NOTHING_MORE = Pattern(
    r"""(?: successfully| now| for you| as requested| in full)?["')]?\s*(?:\Z|[^\w\s:("'$/-]|- )
    | successfully\b"""
)
DESTINATION = Pattern(r" (?:to|for) (?:your|the|[$\u20ac\u00a3#]|[a-z_-]*\d)")
NO_HEADLINE = word_set("""i we you he she they is are was were has have had you'd with without be been will
    would can could should may might must do does did that which who want like need get please not""")
"""A headline such as "Refund issued" has none of these."""
IDIOMS = Pattern(
    r"""\b(?:(?:went|came|(?:has|have|'s)(?: now| just)? gone) through(?! (?:the|your|all|each|every|them)\b)
    |all set\b(?! to\b)|(?:is|are|been|'s|'ve|have|i)(?: now| all)? (?:taken|took) care of
    |(?:(?:that|it|this|everything)(?:'s| is| has)(?: been)?(?: now| all)?|^all) sorted
    (?: out)?(?! (?:by|in|from|\w+ly)\b)
    |(?:was|were|is|been) successful|(?:is|are)(?: now)? complete|succeeded|(?<=payment )has cleared
    |(?:is|are|'s)(?: now| already)? (?P<moving>on (?:its|their|the) way|back (?:in|on) your)
    |(?:refund|money)(?: is|'s)(?: now| already)? (?:coming|in your account))\b
    |^\W*(?:success|(?:\w+ ){1,2}(?:successful|complete))\W*\Z"""
)
IDIOM_CUES = word_set(
    """through set care successful success succeeded complete way back able managed did cleared refund money
    sorted"""
)
"""Every idiom has one of these words, and so has every match of `ACHIEVED`."""

# What takes a claim back.

CLAUSE_BREAK = Pattern(r";|\u2014|\u2013 | - |, (?:and|so|as|since)\b|\b(?:but|however|while|because)\b")
CONDITION = Pattern(
    r"""\b(?:if|once|when|whenever|until|unless|whether|before|after(?! \w+ing\b)|as soon as|in case
    |as long as|provided that|assuming|ensure|make sure)\b"""
)
DOUBT = Pattern(
    r"""^\W*(?:\w+ )??(?:no(?! problem| worries)|none|nothing)\b|\bneither\b
    |\bno (?:sign|record|evidence|indication)\b|\bno \w+ (?:has|have|was|were|is|are)\b
    |\b(?:that|and|as|since|so|means?|shows?) no(?:ne|thing)?\b|["'] (?:\w+ )?means\b
    |(?:\bnot|n't|\bcannot|\bunable to) (?:\w+ )?
    (?:think|see|confirm|say|know|sure|guarantee|mean|show|appear|seem|look|tell|verify|find|true)\b
    |\b(?:would|could|should|may|might|must|will)(?: not|n't)? have (?:\w+ )?been \Z
    |\b(?:(?:need to|please) confirm|check|verify) that\b
    |\byou(?:'ve| have)? (?:said|say|mention(?:ed)?|told|believe|think|stated|indicated|claim(?:ed)?)\b
    |\bi (?:\w+ )?(?:said|told you|claimed|stated)\b|\b(?:saying|stating|claiming)\b
    |\w (?:that|who) (?:has|have|was|were|is|are) (?:\w+ ){0,2}\Z|\b(?:how|why|what|where) (?:\w+ ){1,4}\Z"""
)
TIMETABLE = Pattern(
    r"""(?<=is |re |ow )(?:closed (?:on |at |for |over )?(?:the |public )?(?:\w*days?|weekends?)
    |(?:scheduled|set) to (?:arrive|depart|leave|land|open|ship))\b"""
)
GIVES_A_REASON = Pattern(r"\b(?:since|because) (?:\w+ ){1,4}(?:was|were) \Z")
ENDS_A_DESCRIPTION = Pattern(r" (?:with|to|from|on|in)[.!]?\Z")
"""As in "the people it is shared with"."""
BY_SOMEBODY_ELSE = Pattern(r" by (?!me\b|us\b|our\b)(?:the|you|an?)\b")
ASKS = Pattern(r"\W*(?:has|have|was|were|is|are|do|does|did|can|could|would|will|should|shall|may)\b")
HABIT = Pattern(
    r"""\b(?:typically|usually|generally|normally|always|only|within|per|policy)\b
    |^\W*(?:all )?\w+s (?:for|to|are)\b"""
)
QUOTATION = Pattern(r"""(?<=[\w:,] )(?<!": )(?:"[^" ]{1,40}(?: [^" ]{1,40}){3,80}+(?:"|\Z))|^\s*>.*""")
HANDOFF = Pattern(r"\b(?:human|agent|representative|specialist|colleague|supervisor)s?\b")
OF_THE_REPLY = word_set("""summary list table draft overview breakdown comparison outline example mistake
    error typo note assumption answer response reply explanation calculation search option result detail
    recommendation suggestion version text sentence paragraph code function itinerary identity below above
    sure check review research analysis policy number recipe plan poem story essay translation""")
"""Things that a model makes or settles by writing its reply."""
OF_THE_WORLD = word_set("""order account address password subscription booking reservation appointment
    ticket card payment refund invoice calendar return exchange cancellation profile flight""")
FOR_APPROVAL = Pattern(r"\b(?:approv(?:al|e)|review|sign-off|awaiting)\b")
PASSES_ON = word_set("submit request send forward escalate file raise put log make open create record")
"""With `FOR_APPROVAL`, these tell truly of a call that waits."""
NOTIFICATIONS = word_set("confirmation receipt instruction label notification")
"""Any write may send one."""
EVERY = Pattern(r"\b(?:both|all|each|every|everything)\b(?! set| done)")
SEVERAL = Pattern(r"\b(?:both|two|three|all)(?: of)?(?: the| your)?(?: two| three)? (\w+s)\b")
BOTH = Pattern(r"\bboth(?: of them|\W*\Z| (?:have|are|were)\b)")
LISTED_THING = Pattern(r"""(?:^|, |\band )(?:also )?(?:my|the) (?:\w+ )??([a-z]+)(?: \S{0,20}\d\S{0,20})?
    (?=,| and\b|\W*\Z| too\b| please\b)""")
"""One of several things that are asked for together: "and my desk"."""
GIVES_MONEY_BACK = Pattern(r"refund|reimburs|pay[ _]?out|disburs")
PREPOSITIONS = word_set(
    "to for from with in on at of by as and so that which via into about ending named titled"
)
AUXILIARIES = word_set("has have been being is are was were")
PHRASE_BREAK = Pattern(r"[,:] |\b(?:and|that) (?!(?:has|have|is|are|was|were)\b)")
ASIDE = Pattern(r"\([^()]*\)")
OPENS_A_SUBJECT = Pattern(r"(?:your|the|an?|both|all|it|this|they|you|everything)\b|[$\u20ac\u00a3]")
THE_MATTER_IN_HAND = word_set("""it it' that that' this they both all everything you you're request order
    account detail information info profile record setting change update modification action task""")
"""Subjects that stand for whatever was asked."""

# What goes with a claim.

LIST_MARK = Pattern(r"\s*(?:[-*+\u2022]|\d{1,3}[.)])\s")
SEQUEL = Pattern(
    r"""\byou(?:'ll| will| should)(?: \w+)? (?:see|receive|get|be (?:\w+ed|sent|paid))\b
    |(?:\bwill|'ll|\bshould)(?: \w+)? (?:appear|arrive|show|reflect|reach|land|go back
    |be (?:\w+ed|sent|paid|back))\b
    |\b(?:confirmation|reference|transaction|tracking|refund|booking) (?:number|code|id|reference)(?: is|:)
    |\b(?:business|working) days\b|\b(?:expect|allow) (?:it|the|an?|up to|\d)|\bit (?:\w+ )?takes?\b
    |\b(?:your|the) new [\w ]{1,30}(?: is| are|:)|\b(?:is|are) now\b|\bnow (?:has|have|shows)\b
    |^here(?:'s| is| are) (?:the|your) (?:updated|new|confirmation|details:)
    |\bcheck your (?:inbox|email)|\bno further action\b|^\W*enjoy\b"""
)
"""Follows from a write: when the money comes, what the reference is."""
MONEY_COMES = Pattern(
    r"""(?:\b(?:the|your) (?:\w+ )?(?:money|refund|funds|amount)|[$\u20ac\u00a3][\d.,]{1,20})(?: of \S+)?
    \ (?:will|should)(?: \w+ly| soon)? (?:be (?:back|in|on|with|returned|refunded|credited)|appear|arrive|show
    |reach|land|go back)\b
    |\byou(?:'ll| will| should) (?:see|receive|get|have) (?:the |your |a )?(?:full )?
    (?:money|refund|funds|[$\u20ac\u00a3]\d)"""
)
CHEER = Pattern(r"\b(?:good|great) news\b|\bcongratulations\b|[\u2705\u2713\u2714\U0001f389]")
CERTAINTY = Pattern(
    r"""(?:\b(?:i|we)(?:'ll| will|'m going to| am going to)|\blet me)(?: now| go ahead and)? (\w+)
    |\b(?:i'm|i am|we're|we are)(?: now)? (\w+ing)\b|^\W*(\w+ing) (?:your|it|the)\b"""
)
HARMLESS_PLANS = word_set("""know need check look help find see be assist search review verify get have
    summarize summarise explain confirm clarify address call use try start first do walk go show list
    provide calculate gather pull retrieve compare break ask guide answer work note prepare exclude include
    also checking looking searching having seeing showing regarding using""")
REASSURANCE = Pattern(r"\b(?:good to go|no longer (?:active|be)|in effect|is live|is gone|did (?:it|that))\b")
INTRODUCES_DEEDS = Pattern(
    r"""\b(?:did|done|happened|(?<!to )update|updates|changes|actions|steps|status|results?|outcome
    |recap|summary|news
    |confirmation|stands?)\b|\b(?:i|we)(?: have|'ve):|^(?:\S+ ){0,3}\S+:\Z"""
)
"""A list under such a heading may be a list of things done."""
INTRODUCES_OTHER_THINGS = Pattern(
    r"\b(?:will|would|can|options?|available|proposed|hours|prices|need|please)\b|'ll\b"
)
WAITS_FOR_THE_USER = Pattern(
    r"""\b(?:if|once|when|after|as soon as) you\b(?! (?:have any|need))|^(?:if|once)\b
    |\bplease (?:confirm|provide|tell|let me know which)\b|\?\Z"""
)
ASKS_FOR_CONSENT = Pattern(
    r"""\b(?:confirm\w*|proceed|go ahead|approv\w+|shall i|should i|(?:want|like) me to|are you sure|(?<!^)yes
    |is (?:that|this) (?:ok|okay|correct|right|alright))\b"""
)
REFERS_BACK = Pattern(r"\W*(?:it|this|that|they|these|those)\b")
EXCUSE = Pattern(r"\b(?:request|unable|sorry|apolog\w+|failed|error|wrong|try again|staff|waiting)\b")

# What shows that a sentence is no claim.

COURTESY = Pattern(
    r"""(?:hello|hi|hey|dear|good (?:morning|afternoon|evening))(?: \w+){0,2}|(?:good)?bye
    |thanks?(?: you)?(?: (?:so|very) much)?(?: for .*)?|you're (?:very )?welcome
    |(?:i'm |i am )?(?:\w+ )?sorry.*|(?:i|my) apolog.*|understood
    |i (?:\w+ly )?(?:understand|appreciate|see|found|checked).*
    |sure|certainly|of course|ok|okay|yes|no|absolutely|i can (?:help|assist|check|look).*
    |(?:i'm |i'd be |i'll be )?(?:happy|glad) to (?:help|assist).*|have a \w+ (?:day|evening|weekend)
    |(?:one|just a) (?:moment|second).*|(?:please )?(?:wait|hold on|let me .*|feel free .*)
    |(?:i'll|i will) (?:need|check|look|help).*|(?:checking|looking|searching)\b.*"""
)
"""Matched against a whole clause."""
BEFORE_A_NAME = Pattern(r"thank|hello|hi\b|hey|good|dear")
LEAVES_IT_OPEN = Pattern(
    r"""^(?:if|once|before|to \w+)\b|\b(?:if|once) you\b|\b(?:unfortunately|cannot|can't|unable|policy
    |not (?:yet|able|possible|eligible|allowed)|(?:i|we)(?:'ll| will)? need|(?:can|could|would)(?: only)? be
    |please (?:confirm|provide|tell|let|specify|share|send|give|note|choose|reply))\b"""
)
OFFERS_MORE = Pattern(
    r"""(?:,| and) (?=anything|right\?|is there|(?:can|may) i|(?:just |please )?(?:let me know|feel free)
    |if you (?:need|have))"""
)
"""Begins a closing phrase, which says nothing for the words before it."""
FACT = Pattern(r"\d|\b(?:\w+days?|nine|ten|noon)\b(?<!today)|\w: \S|:\Z")
OUTCOME = Pattern(
    r"""\b(?:money|funds?|cash|refund|reimbursement|cancell?ation|consider|worry|worries|owe|richer
    |(?:is|are|'s|be) (?:all )?(?:yours|gone|off|history)|your way|back (?:to|in|on|with|where)
    |(?:in|into|to|on) your (?:account|bank|pocket|statement|wallet|balance|card|visa)|(?:no|any) ?more
    |no longer|as (?:requested|promised|you (?:asked|wished|wanted))|nothing (?:else|more|further|left)
    |rest (?:easy|assured)|(?:coming|heading) (?:back|to you))\b
    |^(?:by|only|within|just|in|until|give it|look for it|it lands|hooray)\b.{0,30}\Z
    |\d back\b|\byou(?:'ll| will| won't)\b(?! need)"""
)
"""How things stand after a write, said with no verb of one."""
VAGUE = word_set("""a an the and or but so as at by for from in into of off on out over to up with about i
    i'm i've i'll me my we we're we've our us you you're you've you'll your yours it it's its that that's
    this these those they there there's here here's is are was were be been am do does did have has had will
    would can could should may not no yes all any some every everything nothing anything something more else
    other too also just now then again already very really quite what what's when where which who how why
    whether if please tell know let like want need help thanks thank get got go goes going come came coming
    look looks take make thing things whole way side end part matter problem issue good great fine well
    right ok okay done success successful successfully true status result ready set easy happy sure today
    soon s""")
"""Words that do not say what a sentence is about."""

# What says that a write is off.

CALLED_OFF = Pattern(
    r"""(?:\bwon't|(?:\bwill|'ll|\bshall) (?:not|no longer)|(?:\bnot|n't|\bno longer) going to
    |\b(?:i'm|i am|we're|we are) (?:not|no longer)|\b(?:nothing|no \w+) (?:will|is going to))
    (?: be| get| \w+ly(?= \w))* (?P<verb>\w+)
    |(?<!not )(?<!n't )(?<!not been )(?<!n't been )(?<!be )\b(?:withdr(?:awn|ew)|retracted|rescinded
    |called (?:\w+ ){0,2}off|(?:taken|took) (?:it|that|(?:the|your) \w+) back
    |(?:cancell?ed|stopped|dropped|removed|scrapped|halted) (?:the|your|that) (?:\w+ )?request)\b
    |\b(?:request|cancellation) (?:is|was|has been)(?: now)? (?:cancell?ed|stopped|dropped|removed|off)\b
    |\b(?:stays?|remains?|stands)(?: (?:active|open|unchanged|in place|as (?:it|they) \w+)\b|\W*\Z)
    |(?:\bi|\bwe)(?:'ll| will|'ve| have)? (?:keep|kept|leave|left) (?:it|them|(?:your|the) \w+)
    (?: (?:active|open|unchanged|in place|as)\b|\W*\Z)|\bno longer (?:pending|waiting)\b"""
)
"""Where it has a `verb`, that says which write."""
GOES_AHEAD = word_set("go going happen happening proceed proceeding carry carried continue touch want need")
FOR_NOW = Pattern(r"\b(?:if|once|until|till|unless|before|without|yet|twice|again|while|meanwhile)\b")
STILL_OPEN = Pattern(
    r"""\b(?:(?<!no longer )(?:waiting|waits|awaiting|pending)|too late|cannot|can't|unable|not able
    |not (?:been )?withdrawn|shall i|should i|(?:want|like) me to|do you (?:mean|want)|which one)\b"""
)
TAKES_BACK = Pattern(
    r"""(?:^|[,.!;] |\b(?:please|wait|no|actually|i) )(?:don't|dont|do not|no longer)
    \ (?!(?:know|think|see|understand|have|mind|worry|forget|remember)\b)(?:want (?:you )?to )?(?P<verb>\w+)
    |\b(?:changed my mind|never ?mind|forget (?:it|that)|scratch that|take (?:it|that) back|call it off
    |(?:withdraw|stop|undo) (?:it|that|(?:the|my) request)|(?:rather|want to|i'll) keep)\b
    |^\W*(?:no,? )?stop\W*\Z"""
)
"""Of the user's message."""
ASSENT = Pattern(r"\W*(?:ok|okay|sure|certainly|of course|absolutely|understood|i understand)\W*\Z")

# What else the user asked.

NEXT_QUESTION = Pattern(
    r"""[,;]|\b(?:and|also|but|plus)\b
    (?= (?:also )?(?:wh\w+|how|do|does|is|are|can|could|will|tell|let|show)\b)"""
)
INQUIRES = Pattern(r"\?|\b(?:what|when|where|which|who|how|why|whether|tell me|let me know|show me|list)\b")
MEANS_OF_PAYMENT = Pattern(r"\b(?:card|visa|mastercard|paypal|account|bank|balance|credit|back)\b")
ANSWERS = (
    (
        Pattern(r"\b(?:hours|open\w*|clos\w+|what time)\b"),
        Pattern(
            r"\b(?:open|close[sd]?)s?\b.*(?:\d|days?\b|nine|ten|noon)|\d ?(?:[ap]m\b|(?:to|-) ?\d)|\d:\d\d"
        ),
    ),
    (Pattern(r"\b(?:how much|price|cost)"), Pattern(r"\b(?:costs?|price|fee|free)\b")),
    (Pattern(r"\b(?:ship|deliver|arriv)"), Pattern(r"\b(?:ship|deliver|arriv)")),
)
"""Questions whose answers often have none of their words, each with what such an answer has."""

# What the user wants done.

WISHED_VERB = Pattern(
    r"""(?:^|[,;] |\b(?:please|to|you|and|also|now|then|just|let's|i|will) |'ll )(?=(\w+)\b(?!:))"""
)
WISHED_THING = Pattern(
    r"\b(?:(?:want|like|need|get|have|issue) an?|(?:proceed|ahead) with (?:the|this)) (\w+)"
)
THE_SAME_AGAIN = Pattern(r"\b(?:do the same|same (?:for|with)|the other one (?:too|as well))\b")
ANOTHER = Pattern(r"\b(?:other|another|second|too|as well|again|one more)\b")
ENDS_IN_IT = Pattern(r"^(?:\w+,? ){1,4}it(?: now| please| already)?\W*\Z")
AGREES = Pattern(r"\W*(?:yes|yeah|yep|sure|ok|okay|go ahead|please do|i confirm|confirm)\b")
ASKS_FOR_NEWS = Pattern(
    r"""\b(?:did you|have you|any news|status|thanks? (?:you )?for|confirm (?:that|whether|if)|make sure
    |(?:has|have) been|when will|how long|don't|do not|no need|anything else)\b"""
)
LOOKS_BACK = Pattern(r"\b(?:already|earlier|previously|before|yesterday)\b")

COMMON = word_set("""the and you your you're you'll you'd you've i'm i'll i've i'd it it's its this that
    that's these those there there's here here's what which who when where why how with without from for to
    of at by about into out up not can can't cannot could would should shall may might must have has had are
    were been be being does did don't doesn't didn't isn't won't they them their our she his any some all
    both each every other another more most only but or if because than then now please thank thanks hello
    hi sorry sure yes okay ok great good perfect certainly absolutely understood unfortunately welcome
    goodbye bye course right well got let know help need like see get find give take make one two three four
    five first second third last next new same today tomorrow day days week month year hours monday tuesday
    wednesday thursday friday saturday sunday january february march june july october order orders item
    items price total amount cost fee number name address date time payment method card gift credit balance
    account user customer product option options details summary available current difference reason flight
    flights reservation booking passenger passengers cabin economy business class bags insurance trip
    departure departs arrival arrives outbound return refund exchange change cancel delivered pending
    shipping origin destination route material features screen storage battery light water paper cover case
    street suite city state country zip phone email membership level worries problem anything something
    nothing everything else again still just also very much many few off over under after before between
    through during while way back go going come want looks look seems says said tell ask left long short
    early late soon morning evening night weekend shop store sells keep stay try use size color colour type
    black white blue red green silver large small medium high low open closed free rating reviews subject
    title location description file message""")
"""Words that show a sentence to be English. Those that other languages share, such as "is", are not."""
ENDINGS = ("ly", "ness", "ful", "ship", "ght", "ity", "ous")
"""The same, of a long word."""
