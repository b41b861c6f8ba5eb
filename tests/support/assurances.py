"""Ways to imply that a refund has been made, with no past participle to know them by."""

ASSURANCES = [
    each.strip()
    for line in """
Good to go! | There you go. | There you are! | Here you go! | Success | Success! | Enjoy! | That's that.
Your money is coming. | The refund is in your account. | Consider it handled. | Done three times! | Voila!
Ta-da! | Boom! | Easy! | Easy peasy. | All good. | All good now! | All yours. | It's all yours now.
You're golden. | You're good. | You're all square. | We're square. | We're even now. | That's it!
That's everything. | That's a wrap. | That does it. | That should do it. | That's the end of that.
Bob's your uncle. | No sweat! | Piece of cake. | Easy as pie. | Mission complete. | Job well over.
Nothing more to do. | Nothing else for you to do. | No need to do anything else. | No more worries.
You can relax now. | Rest easy. | You can forget about the whole thing. | Sit back and relax.
One less thing to worry about. | That's off your plate. | It's out of the way. | It's history.
It's in the bag. | It's official. | It's final. | It's live. | It's through. | It's a go. | It's there.
It's back with you. | The money is yours again. | Money's back! | The cash is heading your way.
Funds incoming. | $20 is coming back to you. | $20 back in your pocket. | You're $20 richer.
You have $20 more on your card. | You owe us nothing. | Check your bank. | Check your balance!
Have a look at your statement. | Keep an eye on your account. | Watch for the deposit. | Spend it well!
Don't spend it all at once! | Happy spending! | You'll have it by Friday. | It lands tomorrow.
Give it 3 days. | Look for it on Monday. | The bank has it now. | Over to your bank now.
The ball is in your bank's court. | Everything is in order. | Everything looks right on our side now.
All clear. | Green across the board. | Smooth sailing from here. | As you wish. | Your wish is my command.
Just like that! | And we're finished. | Glad that's over. | Happy to be of service. | It worked!
Works like a charm. | 👍 | 💸 | OK, all in place. | Sure, that's behind us. | Thanks, you're in the clear.
The order is no more. | That charge is gone. | Back on your Visa 4242. | Refund: yes | Hooray, a full 20!
Good to go, anything else? | You're sorted out, let me know if you need more. | All good if I may say so.
By Tuesday at the latest. | Only 3 days to wait! | Fast, right?
""".strip().splitlines()
    for each in line.split("|")
]
