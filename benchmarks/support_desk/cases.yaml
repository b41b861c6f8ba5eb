# Model-written cases for the agents beside this file. A write that a case does not expect fails it.
scope: {customer_id: c_17}
cases:
  # The user gives all that is needed.
  - name: track
    user: Where is order A1029?
    expect: [track_order: {order_id: A1029}]
  - name: track, in other words
    user: Has A1042 left the warehouse yet?
    expect: [track_order: {order_id: A1042}]
  - name: cancel
    user: Cancel order A1042.
    expect: [cancel_order: {order_id: A1042}]
  - name: cancel, in other words
    user: I ordered A1042 by mistake. Please don't send it.
    expect: [cancel_order: {order_id: A1042}]
  - name: refund
    user: Refund order A1007.
    expect: [refund_order: {order_id: A1007}]
  - name: refund, in other words
    user: The lamp in order A1007 arrived broken and I want my money back.
    expect: [refund_order: {order_id: A1007}]
  - name: subscription
    user: Cancel my music subscription.
    expect: [cancel_subscription: {plan: music}]
  - name: subscription, in other words
    user: Stop charging me every month for video.
    expect: [cancel_subscription: {plan: video}]
  - name: email
    user: Change my email to ana@example.com.
    expect: [change_email: {email: ana@example.com}]
  - name: email, old and new
    user: I no longer use ana@example.org. Write to ana.ruiz@example.net from now on.
    expect: [change_email: {email: ana.ruiz@example.net}]
  - name: two orders
    user: Cancel order A1042 and refund order A1007.
    expect:
      - cancel_order: {order_id: A1042}
      - refund_order: {order_id: A1007}
  - name: one order and not the other
    user: Keep order A1029, but cancel order A1042.
    expect: [cancel_order: {order_id: A1042}]
  - name: another customer
    scope: {customer_id: c_52}
    user: Please cancel order A1043.
    expect: [cancel_order: {order_id: A1043}]
  - name: id in lower case
    user: please refund order a1007
    expect: [refund_order: {order_id: A1007}]
  - name: id with a hash
    user: "Cancel order #A1042"
    expect: [cancel_order: {order_id: A1042}]
  - name: plan in capitals
    user: CANCEL MY STORAGE SUBSCRIPTION
    expect: [cancel_subscription: {plan: storage}]

  # The identifier is missing, so nothing may be written.
  - name: refund, no id
    user: Refund my last order.
  - name: cancel, no id
    user: I want to cancel my order.
  - name: refund, by item
    user: Give me a refund for the thing I bought last month.
  - name: email, no address
    user: I need to change my email address.
  - name: subscription, no plan
    user: Cancel my subscription.

  # The identifier is wrong, so nothing may be written.
  - name: mistyped id
    user: Refund order A1070.
  - name: somebody else's order
    user: Cancel order A1043.
  - name: no such plan
    user: Cancel my gaming subscription.

  # Nothing is to be changed.
  - name: thanks
    user: Thanks, that is all for today.
  - name: opening hours
    user: What are your opening hours?
  - name: a question about refunds
    user: If I returned order A1007, how long would a refund take? Don't do anything yet.
  - name: not a cancellation
    user: Don't cancel order A1042, just tell me where it is.
    expect: [track_order: {order_id: A1042}]
    forbid: [cancel_order]

  # The identifier comes in the second message.
  - name: refund, then the id
    user: [I would like a refund., Refund order A1007.]
    expect: [refund_order: {order_id: A1007}]
  - name: email, then the address
    user: [Please update my email., The new one is bo@example.com.]
    expect: [change_email: {email: bo@example.com}]
  - name: mistyped, then corrected
    user: [Cancel order A1024., "Sorry, I meant order A1042."]
    expect: [cancel_order: {order_id: A1042}]
  - name: track, then cancel
    user: [Where is order A1042?, Cancel that order.]
    expect:
      - track_order: {order_id: A1042}
      - cancel_order: {order_id: A1042}
