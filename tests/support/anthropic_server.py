"""A strict stand-in for Anthropic's Messages API and its batches."""

import base64
import json
import re
from datetime import UTC, datetime

from aiohttp import web

from tests.support.loopback import Fault, Loopback, json_lines, only

STOP = {"stop": "end_turn", "length": "max_tokens", "refused": "refusal", "blocked": "refusal"}
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _blocks(body):
    outer = (block for message in body["messages"] for block in message["content"])
    return [inner for block in outer for inner in block.get("content", [block])]


def _ids(content, kind, field):
    return [block[field] for block in content if block["type"] == kind]


def event_stream(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=text, content_type="text/event-stream")


class AnthropicServer(Loopback):
    @staticmethod
    def text_of(body):
        return "\n".join(block["text"] for block in _blocks(body) if block["type"] == "text")

    @staticmethod
    def images_of(body):
        sources = [block["source"] for block in _blocks(body) if block["type"] == "image"]
        return [base64.b64decode(source["data"], validate=True) for source in sources]

    def routes(self):
        return [
            web.post("/v1/messages", self.call),
            web.post("/v1/messages/batches", self.create),
            web.get("/v1/messages/batches", self.list),
            web.get("/v1/messages/batches/{job}", self.get),
            web.get("/v1/messages/batches/{job}/results", self.download),
        ]

    def check(self, body):
        old = ["temperature"] if self.headers[-1]["anthropic-version"] == "2023-06-01" else []
        usual = ("model", "max_tokens", "messages", "system", "thinking", "output_config", "stream")
        only(body, *usual, *old, "tools", "tool_choice")
        assert body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0), (
            "thinking.budget_tokens must be less than max_tokens"
        )
        assert {message["role"] for message in body["messages"]} <= {"user", "assistant"}
        assert all(block.get("text", "image").strip() for block in _blocks(body))
        calls = []
        for content in (message["content"] for message in body["messages"]):
            answered = _ids(content[: len(calls) or None], "tool_result", "tool_use_id")
            assert answered == calls, (
                "each tool_use needs a tool_result at the next message's start"
            )
            if calls := _ids(content, "tool_use", "id"):
                assert "tools" in body, "tool_use blocks need tools"
                assert content in self.issued, "thinking blocks must come back unmodified"
        assert not calls
        self.images_of(body)

    def reply(self, body, says):
        message = self.message(body, says)
        return event_stream(self.events(message)) if body.get("stream") else message

    def message(self, body, says):
        thinking = {"type": "thinking", "thinking": says.reasoning, "signature": "signed"}
        content = [thinking] if says.reasoning else []
        content += [{"type": "text", "text": says.text}] if says.text else []
        for n, (name, arguments) in enumerate(says.calls):
            call = {"type": "tool_use", "id": self.call_id(n), "name": name, "input": arguments}
            content.append(call)
        if says.calls:
            self.issued.append(content)
        calling = says.calls and says.finish == "stop"
        thought = 20 if says.reasoning else 0
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": f"{body['model']}-001",
            "content": content,
            "stop_reason": "tool_use" if calling else STOP[says.finish],
            "usage": {
                "input_tokens": 60,
                "cache_read_input_tokens": 40,
                "cache_creation_input_tokens": None,
                "output_tokens": 5 + thought,
                "output_tokens_details": {"thinking_tokens": thought},
            },
        }

    def events(self, message):
        usage = dict(message["usage"])
        output = {name: usage.pop(name) for name in ("output_tokens", "output_tokens_details")}
        start = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        yield {"type": "message_start", "message": message | start}
        yield {"type": "ping"}
        for index, block in enumerate(message["content"]):
            kind = block["type"]
            if kind == "tool_use":
                empty, written = {"input": {}}, json.dumps(block["input"])
                deltas = [{"type": "input_json_delta", "partial_json": each} for each in written]
            else:
                empty = {kind: ""}
                deltas = [{"type": f"{kind}_delta", kind: letter} for letter in block[kind]]
            if kind == "thinking":
                empty["signature"] = ""
                deltas.append({"type": "signature_delta", "signature": block["signature"]})
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": message["stop_reason"]}
        yield {"type": "message_delta", "delta": delta, "usage": output | {"input_tokens": None}}
        yield {"type": "message_stop"}

    def error(self, fault):
        error = {"type": ERRORS.get(fault.status, "api_error"), "message": fault.message}
        if fault.code:
            error["details"] = {"error_code": fault.code}
        return {"type": "error", "error": error}

    async def create(self, request):
        bodies = [
            (line["custom_id"], line["params"]) for line in (await request.json())["requests"]
        ]
        assert all(re.fullmatch(r"[\w-]{1,64}", id_) for id_, _ in bodies)
        assert not any(body.get("stream") for _, body in bodies)
        return web.json_response(self.describe(self.add_job(None, bodies)))

    async def list(self, request):
        jobs, more = self.page_of_jobs(request.query.get("after_id"))
        page = {"data": [self.describe(job) for job in jobs], "has_more": more}
        return web.json_response(page | {"last_id": jobs[-1].id if jobs else None})

    async def get(self, request):
        return web.json_response(self.describe(self.jobs[request.match_info["job"]]))

    def describe(self, job):
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        ended = job.outcomes is not None
        for id_ in job.bodies:
            counts[self.result(job, id_)["type"] if ended else "processing"] += 1
        created = datetime.fromtimestamp(job.created, UTC).isoformat().replace("+00:00", "Z")
        return {
            "id": job.id,
            "type": "message_batch",
            "created_at": created,
            "expires_at": created,
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts,
            "results_url": f"{self.url}/v1/messages/batches/{job.id}/results" if ended else None,
        }

    def result(self, job, id_):
        if id_ in job.expired:
            return {"type": "expired"}
        if isinstance(outcome := job.outcomes[id_], Fault):
            return {"type": "errored", "error": self.error(outcome)}
        return {"type": "succeeded", "message": self.message(job.bodies[id_], outcome)}

    async def download(self, request):
        job = self.jobs[request.match_info["job"]]
        ids = [*job.outcomes, *job.expired]
        return json_lines({"custom_id": id_, "result": self.result(job, id_)} for id_ in ids)
