"""The durable record of conversations, runs and calls.

Five objects face outward, and none of them hands out a transaction:

- `Ledger` is what applications, approvers and operators use.
- `Store` is how the gate changes a call: claim, queue, start, finish, vote.
- `RunStore` is how an agent takes a conversation for a run, and gives it back.
- `WorkQueue` is how workers share out the approved calls.
- `Queries` has the reads of the console, the command line and evals.

Each of their methods is one transaction, made of the small functions in `calls`, `runs`, `leases`, `totals`,
`past`, `claims` and `starts`. A row's `body` is the record itself, as JSON. Columns and tags are only for
finding it.
"""
