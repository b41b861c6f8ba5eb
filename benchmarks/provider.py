"""The tests' loopback provider in a process of its own, so that its CPU is not counted.

The user's latest message is the script; see `prompt`.
"""

import contextlib
import functools
import json
import operator
import os
import random
import subprocess
import sys

from tests.support import providers

QUIET = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


def prompt(turns=1, width=1, *, order="ord_1", amount=1, words=1):
    """Asks for `turns` turns of `width` calls, each with a higher amount, and then so many words."""
    return json.dumps({"turns": turns, "width": width, "order": order, "amount": amount, "words": words})


def obey(request):
    script, done = None, 0
    for item in reversed(request.history):
        alone = providers.Received(request.format, "", {}, {"input": [item], "messages": [item]})
        if texts := [text for text in alone.user_texts if text.startswith('{"turns"')]:
            script = json.loads(texts[-1])
            break
        done += len(alone.results)
    if done >= script["turns"] * script["width"]:
        return " ".join(["Done!"] * script["words"])
    names = [tool["name"] for tool in request.tools if tool["name"].startswith("tool_")]
    calls = [
        providers.call(
            names[n % len(names)],
            {"order_id": script["order"], "amount": script["amount"] + n, "note": "damaged"},
        )
        for n in range(done, done + script["width"])
    ]
    return functools.reduce(operator.add, calls)


def unreliable(request):
    """One request in ten is refused, dropped, cut short or left hanging. The rest take 1 to 8 seconds."""
    step, luck = obey(request), random.random()
    step = providers.say(step) if isinstance(step, str) else step
    faults = [
        providers.error(429, "Slow down.", headers={"retry-after": "1"}),
        providers.drop(),
        providers.broken(step),
        providers.stall(40),
    ]
    return faults[int(luck * 40)] if luck < 0.1 else providers.stall(random.uniform(1, 8), step)


@contextlib.contextmanager
def serving(script="obey"):
    """Points every SDK and model string at it, in this process and its children."""
    with subprocess.Popen([sys.executable, "-m", __name__, script], stdin=-1, stdout=-1) as server:
        os.environ.update(json.loads(server.stdout.readline()) | QUIET)
        yield


if __name__ == "__main__":
    with providers.ProviderServer(globals()[sys.argv[1]], keep=1) as server:
        print(json.dumps(server.env), flush=True)
        sys.stdin.read()
