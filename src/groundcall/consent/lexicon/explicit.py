# ruff: noqa: RUF001
"""Words that nobody uses only to say that they have heard, or that they are pleased."""

YESES = """
    yes, yeah, yea, yep, yup, y, aye, yessir, sure, certainly, definitely, absolutely, of course,
    by all means, affirmative, (i|we|) (confirm|agree|approve), confirmed, go ahead, go for it, proceed,
    (just|please|let's|) do (it|that|so|this), (please|pls) do,
    (i want|i'd like|i would like) (you|) to (proceed|go ahead),
    sí, si, claro que (sí|si), adelante, hazlo, hágalo, confirmo, procede, proceda,
    oui, ouais, (allez|vas) y, (je|) confirme, (faites|fais) le,
    ja, jawohl, ich bestätige, (mach|machen sie) (das|es), sì, confermo, procedi, fallo,
    sim, pode (sim|fazer|confirmar), jazeker, doe (maar|het), tak, potwierdzam, ano, áno, potvrzuji,
    да, da, подтверждаю, так, підтверджую, evet, onaylıyorum, نعم, أجل, ايوه, أيوه, أيوة, כן, מאשר, מאשרת,
    हाँ, हां, haan, कर (दो|दीजिए), 是, 是的, 确认, 確認, 确定, 確定, はい, 進めてください,
    네, 예, 진행해 주세요, 진행해주세요, iya, ya, lanjutkan, vâng, có, đồng ý, xác nhận, ใช่, ยืนยัน,
    ja tak, javisst, (gör|gør|gjør) det, kyllä, joo, vahvistan, ναι, ναί, επιβεβαιώνω
"""
"""The word for yes, or an order to go ahead. Not "exactly", "that's what I wanted" or a thumbs-up."""

LEADS_TO_AN_ORDER = """
    please, pls, kindly, yes, yeah, ok, okay, sure, great, thanks, thank you, hi, hello, now, then, just, and,
    go ahead, (i want|i need|i'd like|i would like) (you|) to, let's
"""

ASKS_POLITELY = "(can|could|would|will) you"
"""An order that starts with one of these may end in a question mark."""

GIVES_A_VALUE = "pay, transfer, wire, send, use, forward, email, mail, text"
"""These order that a value be used, whatever the tool is called."""

IN_AN_ORDER = """
    it, them, the, a, an, my, our, their, his, her, this, that, to, for, of, on, at, into, out, with, from,
    me, and, now, today, please, thanks, thank you, #, new, account, bank, iban, number, address, email, mail,
    phone, money, amount, payment, invoice, bill, rent, order, message, file, report, receipt, supplier
"""
"""With amounts, all else that a plain order may hold. Any other word could be a warning."""
