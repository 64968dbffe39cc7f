"""A loopback server that refuses what Groq refuses, and otherwise replies as a test scripts it."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
MESSAGE_FIELDS = {"role", "content", "name", "reasoning", "tool_calls", "tool_call_id"}


def completion(message, finish_reason="stop"):
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "openai/gpt-oss-120b",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", **message},
                "finish_reason": finish_reason,
            }
        ],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }
    return 200, body, {}


def say(text, finish_reason="stop"):
    return completion({"content": text}, finish_reason)


def call(tool, arguments, thought=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    request = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": text}}
    return completion({"content": thought, "tool_calls": [request]}, "tool_calls")


def query(sql, thought=None, **more):
    return call("sql_db_query", {"query": sql, **more}, thought)


def together(*calls):
    """Several tool calls in one reply."""
    requests = [body["choices"][0]["message"]["tool_calls"][0] for _, body, _ in calls]
    numbered = [request | {"id": f"call_{n}"} for n, request in enumerate(requests)]
    return completion({"content": None, "tool_calls": numbered}, "tool_calls")


def error(status, code, message="", headers=None, **more):
    details = {"message": message, "type": "invalid_request_error", "code": code, **more}
    return status, {"error": details}, headers or {}


def unparsed(written, code="tool_use_failed"):
    """The model wrote something that Groq could not read."""
    return error(400, code, "See 'failed_generation' for more details.", failed_generation=written)


def rate_limit(seconds, limit="tokens per minute (TPM)"):
    message = f"Rate limit reached for model in organization `org_77` on {limit}: Limit 8000"
    return error(429, "rate_limit_exceeded", message, {"retry-after": str(seconds)})


class Loopback(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {"content-length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)


class _Handler(QuietHandler):
    def do_POST(self):
        mock = self.server
        mock.times.append(time.monotonic())
        mock.paths.append(self.path)
        mock.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        mock.headers.append(str(self.headers))
        if mock.key not in str(self.headers):
            scripted = error(401, "invalid_api_key", "Invalid API Key")
        elif refusal := mock.refusal(mock.requests[-1]):
            scripted = refusal
        elif mock.replies:
            scripted = mock.replies.pop(0)
        else:
            mock.unscripted += 1
            scripted = error(400, "unscripted")
        if scripted is HANG:
            mock.closing.wait()
            return
        status, body, headers = scripted
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.reply(status, data, {"content-type": "application/json", **headers})


class GroqMock(Loopback):
    key = "gsk_mockmockmock"

    def __init__(self):
        super().__init__(_Handler)
        self.replies, self.requests, self.paths, self.headers = [], [], [], []
        self.times = []
        self.unscripted = 0

    def refusal(self, request):
        """What the service would say before any model saw the request."""
        if request.get("reasoning_effort") and "llama" in request["model"]:
            return error(400, None, "`reasoning_effort` is not supported with this model")
        for number, message in enumerate(request["messages"]):
            if unknown := message.keys() - MESSAGE_FIELDS:
                return error(
                    400, None, f"'messages.{number}' : property '{min(unknown)}' is unsupported"
                )
        return None

    def script(self, *replies):
        self.replies = list(replies)

    def sent(self, position=-1, skip_system=False):
        messages = self.requests[position]["messages"][skip_system:]
        return "\n".join(message["content"] or "" for message in messages)
