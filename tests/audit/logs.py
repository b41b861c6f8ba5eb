"""Small logs for the audit's tests."""

import json

from groundcall.audit import audit, read_logs


def user(text):
    return [{"role": "user", "content": text}]


def said(text):
    return [{"role": "assistant", "content": text}]


def called(tool, result="ok", **arguments):
    request = {"id": "c", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "content": None, "tool_calls": [request]},
        {"role": "tool", "tool_call_id": "c", "content": content},
    ]


def record(*groups, id="one", **fields):
    return {"id": id, "messages": [message for group in groups for message in group], **fields}


def refund(id="one"):
    """One identifier of each origin. The one from nowhere is in message 3."""
    return record(
        user("Refund ord_1001 for Zoë"),
        called("get_order", {"card": "card_5"}, order_id="ord_1001"),
        called("refund_order", order_id="ord_9999", card_id="card_5"),
        id=id,
    )


def lines(*records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def save(folder, content, name="log.jsonl"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def run(folder, content, **options):
    """The report, and each bad line's number and reason."""
    bad = []
    report = audit(read_logs([save(folder, content)], on_bad_line=bad.append), **{"last": None, **options})
    return report, [(each.line, each.reason) for each in bad]


def found(folder, *records, **options):
    report, bad = run(folder, lines(*records), **options)
    assert not bad
    return [(each.kind, each.value) for each in report.findings]
