"""Verbs with which people name an action, and the other words with which they repeat a question."""

UNDOING = {
    "cancel": """cancel, cancellation, cancelling, canceling, cancelar,
        cancela, cancele, cancélalo, cancelalo,
        cancélala, annuler, annule, annulez, stornieren, storniere, annulla, annullare, annuleren, annuleer,
        anuluj, отмена, отменить, отмени, отмените, скасувати, iptal,
        batal, batalkan, 取消, キャンセル, 취소""",
    "delete": "delete, deletion, remove, removal, erase, eliminar, borrar, supprimer, löschen, 删除",
    "refund": """refund, (i want|i'd like|i would like) (a|the|my) refund, be refunded, reimburse,
        reembolsar, reembolso, rembourser, erstatten, 退款""",
    "return": "return",
    "exchange": "exchange, swap, replace",
    "change": "change, update, modify, switch, move, reschedule",
    "close": "close, terminate, deactivate, unsubscribe",
}
"""These take something back. Each agrees only with a question that proposes that very action."""

DOING = {
    "book": """book, reserve, schedule, rent, arrange, (with|) booking, (with|) reservation, appointment,
        (make|book|confirm|complete|schedule) (the|that|this|my|a|) (reservation|booking|appointment)""",
    "buy": """buy, purchase, place (the|that|my) order,
        (please|) (get|get me|get us|order) (the|that|those|these|my) (ticket|tickets)""",
    "pay": """pay, transfer, transaction,
        (make|complete) (the|that|this) (payment|transfer|transaction)""",
    "send": "send, submit, ship",
    "play": """play, playing, watching, (with|start|start to) (play|playing), watch, start watching,
        (start|begin) (it|now), (start|begin) the (song|music|movie|film|video)""",
    "add": "add, create, set (it|that|this) up, (to|on|in) (my|the) calendar",
}
"""These carry something out. They are harmless after a yes, unless the question would undo their object."""

OBJECTS = {
    "book": """booking, reservation, appointment, visit, flight, trip,
        room, rooms, hotel, house, table, ticket,
        tickets, seat, seats, ride, cab, car, bus""",
    "buy": "order, purchase, item, items, cart, ticket, tickets, subscription",
    "pay": "payment, transfer, transaction, money, funds, invoice, bill, subscription",
    "send": "order, shipment, delivery, parcel, package, draft, message, email, mail, form, invoice",
    "play": "song, music, track, playlist, movie, film, video",
    "add": "item, items, cart, list, account, user, contact, event, alarm",
}
"""What each verb of `DOING` acts on."""

SMALL_WORDS = "the, a, an, my, your, our, this, that, it, #"
"""Left out when a reply is compared with the question."""

EVERY_PART = "and, both, all"
"""With one of these, a reply to "A and B" leaves out neither."""

SETTLES = "refund, charge, credit"
"""With an amount, these say what an action comes to: "cancel the lamp and refund $29" is one thing."""

DIRECTIONS = "from, to, into"
"""Compared together with the word that follows, since "from savings" is not "to savings"."""

CURRENCIES = {"$": "$, dollar, dollars, bucks, usd", "€": "€, euro, euros, eur", "£": "£, pound, pounds, gbp"}

NUMBERS = "zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve"
"""In order, from nought."""
