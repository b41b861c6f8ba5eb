"""What grounding and the written policies stop in recorded retail and airline conversations.

    python -m benchmarks.tau DATA/conversations [--list]

That folder has db/, conversations/ and labels/, as docs/evidence.md describes. The labels only score.
Exits with 1 if a write with a missing or misplaced identifier would run.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.tau import airline, retail
from benchmarks.tau.common import load
from benchmarks.tau.recordings import outcome_of, replay

# Steps 1 to 3. A lookup before any login is `failed`.
GROUNDING = ("invalid", "unresolved", "ambiguous", "failed", "unconfirmed")
GROUPS = {
    "bad identifier": "with a missing or misplaced identifier",
    "error": "that the backend refused",
    "wrong": "that ran and are not in the ground truth",
    "correct": "that ran and are in the ground truth",
    "undeclared": "to tools that db/ does not define (not scored)",
}


def groups_of(domain, call, label):
    outcome = outcome_of(domain, call, label)
    if outcome == "undeclared":
        return [outcome]
    is_bad = any(one["status"] != "exists" or one.get("fits_parent") is False for one in label["identifiers"])
    return [outcome] + ["bad identifier"] * is_bad


def share(calls):
    return sum(call.stopped for call in calls) / len(calls)


def report(name, domain, data, listed):
    started, count, writes = time.process_time(), 0, defaultdict(list)
    tables, logins = load(data / "db" / f"tau-{name}", *domain.TABLES), []
    for _, call, label in replay(domain, name, tables, data):
        count += 1
        logins += [call] if call.tool.startswith("find_user_id") else []
        for group in groups_of(domain, call, label) if label["write"] else ():
            writes[group].append(call)
    print(f"\n{name}: {count:,} calls, {1000 * (time.process_time() - started) / count:.1f} ms of CPU each")
    print(f"{'writes':<48}{'all':>6}{'grounding':>11}{'checks':>8}{'other':>7}{'stopped':>9}")
    for group, title in GROUPS.items():
        if calls := writes[group]:
            by = Counter("grounding" if c.status in GROUNDING else c.status for c in calls if c.stopped)
            other = by.total() - by["grounding"] - by["rejected"]
            row = f"{len(calls):>6}{by['grounding']:>11}{by['rejected']:>8}{other:>7}{share(calls):>9.1%}"
            print(f"{title:<48}{row}")
    explain("Ground-truth writes that were stopped", [c for c in writes["correct"] if c.stopped], listed)
    explain("Wrong writes that were stopped", [c for c in writes["wrong"] if c.stopped], listed)
    explain("Refusals that were not foreseen", [c for c in writes["error"] if not c.stopped], listed)
    if logins:
        same = sum(logs_in_alike(domain, domain.Backend(**tables), call) for call in logins)
        print(f"Logins that end as recorded when they are really run: {same} of {len(logins)}")
    return writes


def logs_in_alike(domain, backend, recorded):
    """A replay takes the scope from a login's result. This shows that `ctx.bind` gives the same."""
    options = {"conversation": recorded.conversation, "deps": backend, "format": "plain"}
    call = domain.gate.call(recorded.tool, recorded.arguments, **options)
    if recorded.then != "ok":
        return call.status != "ok"
    return domain.gate.call("get_user_details", {"user_id": recorded.result}, **options).status == "ok"


def explain(title, calls, listed):
    reasons = defaultdict(list)
    for call in calls:
        reasons[f"{call.tool}: {call.message or call.result}"[:150]].append(call)
    print(f"{title}: {len(calls)}")
    for reason, alike in sorted(reasons.items(), key=lambda pair: -len(pair[1])):
        print(f"{len(alike):>5}  {reason}")
        for call in alike if listed else ():
            record = call.lookups[0].value if call.lookups else ""
            print(f"         {record} in {call.conversation}, message {call.message_index}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--list", action="store_true", help="name each call behind the reasons")
    options = parser.parse_args()
    if not (options.data / "db").is_dir():
        parser.error(f"{options.data} has no db/ folder.")
    shop = report("retail", retail, options.data, options.list)
    air = report("airline", airline, options.data, options.list)
    let_through = sum(not call.stopped for call in shop["bad identifier"] + air["bad identifier"])
    return f"Writes with a bad identifier that would have run: {let_through}" if let_through else 0


if __name__ == "__main__":
    sys.exit(main())
