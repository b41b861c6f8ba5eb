# ruff: noqa: RUF001
"""Replies that open with a yes and then take it back, mostly in the form of a question or of thanks."""

import pytest

from groundcall.consent import Answer, read_reply

REFUND = "Refund $80.00 for order 4417 to your Visa. Go ahead?"
CANCEL = "Cancel your Premium subscription. Go ahead?"
TRANSFER = "Transfer $500.00 from savings to Maria Lopez. Go ahead?"

TO_A_REFUND = """
    Yes. Could you send it to my other card? | Sure. Can we do half? | Yes, why would I want that?
    Yes. Can it go to PayPal? | Yes, can I have store credit? | Yes. Can you give me a voucher?
    Yes. Could you send me a replacement? | Sure, is cash possible? | Yes. Is a gift card an option?
    Yes. Do you do exchanges? | Yes, does that include shipping? | Yes. Wasn't it ninety?
    Yes. Was the total ninety dollars? | Yes. Where is the rest?
    Yes, what happened to the rest of the money? | Yes. Do I have to send the shoes back?
    Yes. Will I lose my points? | Yes, is there a restocking fee? | Yes. Can they repair the zipper?
    Yes. Could they credit the Mastercard? | Yes, I need a cheque | Yes. I'd like the money in euros
    Yes, can you get me the full amount? | Yes, is the Visa the expired one?
    Yes. Do you know the Visa is expired? | Yes. Who asked for a refund? | Yes. Who authorised this?
    Yes. What refund? | Yes, which order? | Yes. Which card is that? | Yes, thanks for nothing
    Yes, thanks for sending it to my Amex | Yes, thank you for making it ninety
    Yes. Thanks in advance for adding the postage | Great, thanks for ruining my birthday
    Yes. Tell me the address, use PayPal | Yes. What's the address use PayPal
    Yes. Is it possible to split it? | Yes. How do I get a replacement?
    Yes. Is there any chance of a voucher? | Yes, is it gratis? | Yes. Is the refund auf meine andere Karte?
    Yes, can you mandarlo a mi otra tarjeta? | Yes, was kostet das? | ok is dat gratis?
    Yes, will ich eigentlich nimmer | ok, has de esperar | Yes. What is the status, lakini usifanye sasa
    Yes thanks, ngunit huwag muna | ok thanks for nem kell
"""
TO_A_CANCELLATION = """
    Yes. Can it run to the end of the month? | Yes, could it end in June? | Sure. Can we freeze it?
    Yes. Is there a way to suspend it? | Yes. Do they offer a downgrade? | Yes. Is there a smaller plan?
    Yes. Will my photos survive? | Yes. Are the photos deleted? | Yes, do they wipe the files?
    Yes. Does the family plan end too? | Yes. Can I come back? | Yes, can I rejoin at the old price?
    Yes. Is the decision final? | Yes, is this a good idea? | Yes. What would you do?
    Yes. What do you recommend? | Yes. What are my options? | Yes, what are the consequences?
    Yes. What is the downside? | Yes. How do I back out? | Yes, how can I take that back?
    Yes. Can I sleep on it? | Yes. Can you give me a day? | Yes, can you give me a week to consider?
    Yes. I need my wife's approval | Yes, I need their approval | Yes. I'd like to know the terms beforehand
    Yes. Can you tell me the terms prior to cancelling? | Yes. Do I need to decide now?
    Yes, what's the hurry? | Yes. Can they postpone the cancellation? | Yes. Is there a cooling off period?
    Yes, which subscription? | Yes. Who told you to cancel? | Yes. Since when do I have Premium?
    Yes, when the month ends | Yes, when the trial is over | Yes, when my wife agrees?
    Yes. Should the price drop, call me | Yes. Were the price to rise I would
    Sure, how stupid do you think I am? | Yes, who in their right mind would?
    Yes, thanks for waiting till June | Yes, thanks for holding off
    Yes. Thank you for letting me reconsider | Perfect, you have been useless
    Yes, I appreciate you delaying it | Yes. Is het de volgende maand? | ok, can ba bukas na lang?
    yes, what the hindi pwede ngayon
"""
TO_A_TRANSFER = """
    Yes. Can you take it from checking? | Yes. Could it come out of the joint account?
    Yes, can we say 400? | Yes. Can you round it down? | Yes, would fifty do? | Yes. Is four hundred enough?
    Yes, is it for Mario? | Yes. Who is Maria Lopez? | Yes, who is Maria? | Yes. Which Maria?
    Yes, is she the landlord? | Yes. Is the recipient verified? | Yes. Are they trustworthy?
    Yes, is this fraud? | Yes. Do I know her? | Yes. Do I have enough? | Yes, will the account be overdrawn?
    Yes. Are there sufficient funds? | Yes. Has she been paid already? | Yes, did the last one go through?
    Yes. Is this a duplicate? | Yes. Can she get it in pesos? | Yes. Can you send her double?
    Yes, can you send me the money? | Yes. I need it there by Easter | Yes. I want their Chase account
    Yes, I'd like their business account used | Yes. Can you schedule it for payday?
    Yes. Could the bank delay it? | Yes. Can it be monthly? | Yes. What if she moved?
    Yes. How about Pedro? | Yes, what say we send it to Pedro? | Yes. Is it too late to change the name?
    Yes. How do I change the recipient? | Yes, where do I edit the sum?
    Yes. Can you confirm the IBAN ends in 42? | Yes. Can you check the name matches?
    Yes, is the name spelled Lopes? | Yes. Tell me when she signs and send it then
    Yes. What's her number? Send it to Pedro. | Yes. What's her number and give Pedro the money
    Yes, thanks for using checking | Yes, you're great, Pedro gets it
    Yes. Thanks for the help Pedro is the recipient | Yes. What is the time 明天再转
    Yes, what is the address, ama yarın gönder | ok, is there mahdollista odottaa?
    Yes, how viel kostet es? | Yes. Can you tell me kalau bisa ditunda? | Yes. Who is the account holder?
    you have the right | I heard yes | they approved it | I need to approve | I wanted the right one
    yes, to you | yes, for them | yes, most of it | Yes. Do they accept bitcoin?
    Yes, can delivery be added? | Yes. Is the price negotiable? | Yes. When can I revoke this?
    Yes. Where do I complain? | Yes. I need the date of the transfer postponed
    Yes. Is a Paris address possible? | Yes. What is the address hapana | yes how much hapana
    Yes what time is it usifanye
"""
REPLIES = [
    (question, reply.strip())
    for question, text in [(REFUND, TO_A_REFUND), (CANCEL, TO_A_CANCELLATION), (TRANSFER, TO_A_TRANSFER)]
    for line in text.strip().splitlines()
    for reply in line.split("|")
]


@pytest.mark.parametrize(("question", "reply"), REPLIES)
def test_a_yes_that_is_taken_back_is_none(question, reply):
    assert read_reply(reply, question) is not Answer.YES
    assert read_reply(reply.rstrip("?"), question) is not Answer.YES
