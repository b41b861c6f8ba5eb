"""Gemini's API (also as Vertex serves it) and Bedrock's Converse on loopback, for their real SDKs.

The server plays a script, and first refuses what the real APIs refuse.
"""

import base64
import json
import re
import struct
import sys
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMES = {
    "gemini": "google:gemini-3-pro-preview",
    "vertex": "google-cloud:gemini-3-pro-preview",
    "converse": "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
}
PLACEHOLDERS = (b"skip_thought_signature_validator", b"context_engineering_is_the_way_to_go")
THOUGHT = "Let me think."


@dataclass
class Turn:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments."""
    reason: str | None = None
    """In place of the ordinary finish reason. Empty for none."""


@dataclass
class Refusal(Exception):
    message: str
    status: int = 400
    code: str | None = None


def require(condition, message):
    if not condition:
        raise Refusal(message)


def environment(url):
    """Dummy credentials, and no place where an SDK would look for real ones."""
    return {
        "GOOGLE_API_KEY": "dummy-google-key",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GOOGLE_VERTEX_BASE_URL": url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-aws-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "AWS_MAX_ATTEMPTS": "1",
    }


class BridgedServer(ThreadingHTTPServer):
    """`script` holds turns, refusals, whole bodies (dicts), and events that are waited for in silence."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.bodies, self.signed = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may drop a pooled connection.
            super().handle_error(request, address)

    def sign(self):
        signature = b"\xfb\xff sealed %d" % len(self.signed)
        self.signed.append(signature)
        return base64.b64encode(signature).decode()


class Gemini:
    @staticmethod
    def check(body, signed):
        asked = []
        for content in body["contents"]:
            parts = content.get("parts")
            require(content.get("role") in ("user", "model"), "Please use a valid role: user, model.")
            require(parts, "contents.parts must not be empty.")
            answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
            require(answered == asked, "The number of function response parts must equal that of the calls.")
            calls = [part for part in parts if "functionCall" in part]
            asked = [part["functionCall"]["name"] for part in calls]
            if calls:
                require(content["role"] == "model", "A function call must be in a model turn.")
                require("thoughtSignature" in calls[0], "Function call is missing a thought_signature.")
                signature = base64.urlsafe_b64decode(calls[0]["thoughtSignature"])
                require(signature in signed or signature in PLACEHOLDERS, "Corrupted thought signature.")
        require(body["contents"][-1]["role"] == "user", "Requests must end with a user turn.")

    @staticmethod
    def error(refusal):
        code = refusal.code or "INVALID_ARGUMENT"
        return {"error": {"code": refusal.status, "message": refusal.message, "status": code}}, {}

    @staticmethod
    def whole(turn, signature):
        parts = [{"text": THOUGHT, "thought": True}] + [{"text": word} for word in _words(turn.text)]
        calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in turn.calls]
        (calls or parts)[0 if calls else -1]["thoughtSignature"] = signature
        candidate = {"content": {"role": "model", "parts": parts + calls}}
        if turn.reason != "":
            candidate["finishReason"] = turn.reason or "STOP"
        usage = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "totalTokenCount": 120}
        usage |= {"candidatesTokenCount": 5, "thoughtsTokenCount": 15}
        return {"candidates": [candidate], "usageMetadata": usage}

    @staticmethod
    def stream(whole):
        chunks = [whole]
        for candidate in whole.get("candidates", ()):
            content = candidate["content"]
            *first, last = content["parts"]
            chunks[:0] = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in first]
            content["parts"] = [last]
        return "text/event-stream", "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in chunks).encode()


class Converse:
    @staticmethod
    def check(body, signed):
        asked, seen = [], set()
        for place, message in enumerate(body["messages"]):
            blocks = message["content"]
            require(message["role"] == ("user", "assistant")[place % 2], "Roles must alternate, from user.")
            require(blocks, "The content field is empty.")
            require(all(block.get("text", "x").strip() for block in blocks), "The text field is blank.")
            results = [block["toolResult"] for block in blocks[: len(asked)] if "toolResult" in block]
            require(
                sorted(each["toolUseId"] for each in results) == sorted(asked), "Expected toolResult blocks."
            )
            require(
                sum("toolResult" in block for block in blocks) == len(asked), "Too many toolResult blocks."
            )
            asked = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
            for call_id in asked:
                require(re.fullmatch(r"[\w.:-]{1,64}", call_id) and call_id not in seen, "Invalid toolUseId.")
                require("toolConfig" in body, "The toolConfig field must be defined when using toolUse.")
                seen.add(call_id)
            thought = blocks[0].get("reasoningContent", {}).get("reasoningText")
            if any(call_id.startswith("tooluse_") for call_id in asked):
                require(thought, "Expected `thinking`, but found `tool_use`.")
            if thought:
                is_intact = thought["text"] == THOUGHT and base64.b64decode(thought["signature"]) in signed
                require(is_intact, "Invalid `signature` in `thinking` block.")
        require(body["messages"][-1]["role"] == "user", "The conversation must end with a user message.")

    @staticmethod
    def error(refusal):
        return {"message": refusal.message}, {"x-amzn-ErrorType": refusal.code or "ValidationException"}

    @staticmethod
    def whole(turn, signature):
        blocks = [{"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": signature}}}]
        blocks += [{"text": turn.text}] if turn.text else []
        for place, (name, arguments) in enumerate(turn.calls):
            call_id = f"tooluse_{zlib.crc32(signature.encode())}_{place}"
            blocks.append({"toolUse": {"toolUseId": call_id, "name": name, "input": arguments}})
        ordinary = "tool_use" if turn.calls else "end_turn"
        return {
            "output": {"message": {"role": "assistant", "content": blocks}},
            "stopReason": ordinary if turn.reason is None else turn.reason,
            "usage": {"inputTokens": 40, "cacheReadInputTokens": 60, "outputTokens": 20, "totalTokens": 120},
        }

    @staticmethod
    def stream(whole):
        frames = [_frame("messageStart", role="assistant")]
        for index, block in enumerate(whole["output"]["message"]["content"]):
            if "toolUse" in block:
                arguments = json.dumps(block["toolUse"].pop("input"))
                frames.append(_frame("contentBlockStart", contentBlockIndex=index, start=block))
                deltas = [{"toolUse": {"input": piece}} for piece in (arguments[:3], arguments[3:])]
            elif "text" in block:
                deltas = [{"text": word} for word in _words(block["text"])]
            else:
                thought = block["reasoningContent"]["reasoningText"]
                deltas = [{"reasoningContent": {key: value}} for key, value in thought.items()]
            frames += [_frame("contentBlockDelta", contentBlockIndex=index, delta=each) for each in deltas]
            frames.append(_frame("contentBlockStop", contentBlockIndex=index))
        if whole["stopReason"]:
            frames.append(_frame("messageStop", stopReason=whole["stopReason"]))
            frames.append(_frame("metadata", usage=whole["usage"]))
        return "application/vnd.amazon.eventstream", b"".join(frames)


def _words(text):
    return re.findall(r"\S+\s*", text)


def _frame(event, **fields):
    """One message of an AWS event stream."""
    named = {b":event-type": event.encode(), b":message-type": b"event"}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in named.items())
    payload = json.dumps(fields).encode()
    prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        api = Converse if "/converse" in self.path else Gemini
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        try:
            api.check(body, self.server.signed)
            require(self.server.script, "The script has ended.")
            step = self.server.script.pop(0)
            if isinstance(step, Refusal):
                raise step
        except Refusal as refusal:
            error, headers = api.error(refusal)
            return self._send(refusal.status, "application/json", json.dumps(error).encode(), headers)
        if isinstance(step, threading.Event):
            self.close_connection = True
            return step.wait(30)
        whole = step if isinstance(step, dict) else api.whole(step, self.server.sign())
        if "stream" in self.path:
            return self._send(200, *api.stream(whole), {})
        return self._send(200, "application/json", json.dumps(whole).encode(), {})

    def _send(self, status, content_type, body, headers):
        self.send_response(status)
        for name, value in {"content-type": content_type, "content-length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
