"""A strict stand-in for OpenAI's Chat Completions and batches.

with OpenAIServer(lambda body: Fault(500) if "cat" in text_of(body) else "B") as server:
    model = f"openai:m,base_url={server.url}"
"""

import base64
import json

from aiohttp import web

from tests.support.loopback import DROP, HANG, Fault, Loopback, Says, json_lines, only

__all__ = ["DROP", "HANG", "Fault", "OpenAIServer", "Says", "images_of", "text_of"]

PARAMETERS = {
    *("model", "messages", "max_tokens", "max_completion_tokens", "temperature", "top_p", "seed"),
    *("reasoning_effort", "logprobs", "top_logprobs", "tools", "tool_choice"),
}
FINISH = {"stop": "stop", "length": "length", "refused": "stop", "blocked": "content_filter"}


def _parts(body):
    for message in body["messages"]:
        content = message["content"] or ""
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(body):
    """All the text of a request."""
    return "\n".join(part["text"] for part in _parts(body) if part["type"] == "text")


def images_of(body):
    """The bytes of each image in a request."""
    urls = [part["image_url"]["url"] for part in _parts(body) if part["type"] != "text"]
    return [base64.b64decode(url.split(";base64,")[1], validate=True) for url in urls]


def function_call(name, arguments):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"name": name, "arguments": written}


class OpenAIServer(Loopback):
    prefix = "/v1"
    route = "/v1/chat/completions"
    parameters = PARAMETERS
    text_of = staticmethod(text_of)
    images_of = staticmethod(images_of)

    def routes(self):
        return [
            web.post(self.route, self.call),
            web.post("/v1/files", self.upload),
            web.get("/v1/files/{job}-{kind}/content", self.download),
            web.post("/v1/batches", self.create),
            web.get("/v1/batches", self.list),
            web.get("/v1/batches/{job}", self.get),
        ]

    def check(self, body):
        only(body, *self.parameters)
        assert body["model"]
        assert "tools" in body or "tool_choice" not in body, "tool_choice needs tools"
        unanswered = []
        for message in body["messages"]:
            if message["role"] == "tool":
                assert isinstance(message["content"], str), "a tool message holds only text"
                unanswered.remove(message["tool_call_id"])
                continue
            assert message["role"] in ("system", "user", "assistant")
            assert not unanswered, "tool messages must follow their calls"
            unanswered = [call["id"] for call in message.get("tool_calls", ())]
            for call in message.get("tool_calls", ()):
                json.loads(call["function"]["arguments"])
        assert not unanswered, "tool messages must follow their calls"
        images_of(body)

    def reply(self, body, says):
        message = {"role": "assistant", "content": says.text, "refusal": None}
        if says.finish == "refused":
            message |= {"content": None, "refusal": says.text}
        if says.reasoning:
            message["reasoning"] = says.reasoning
        finish = FINISH[says.finish]
        if says.calls:
            finish = "tool_calls" if finish == "stop" else finish
            message["tool_calls"] = [
                {"id": self.call_id(n), "type": "function", "function": function_call(*call)}
                for n, call in enumerate(says.calls)
            ]
            self.issued.append(message)
        thought = 20 if says.reasoning else 0
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": f"{body['model']}-001",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 5 + thought,
                "total_tokens": 105 + thought,
                "prompt_tokens_details": {"cached_tokens": 40},
                "completion_tokens_details": {"reasoning_tokens": thought},
            },
        }

    def error(self, fault):
        kind = "server_error" if fault.status >= 500 else "invalid_request_error"
        return {
            "error": {"message": fault.message, "type": kind, "param": None, "code": fault.code}
        }

    async def upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch"
        assert form["file"].filename.endswith(".jsonl")
        id_ = f"file-{len(self.files)}"
        self.files[id_] = form["file"].file.read()
        return web.json_response(
            {"id": id_, "object": "file", "bytes": len(self.files[id_]), "created_at": 1}
            | {"filename": form["file"].filename, "purpose": "batch", "status": "processed"}
        )

    async def create(self, request):
        batch = await request.json()
        assert (batch["endpoint"], batch["completion_window"]) == (self.route, "24h")
        lines = [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]
        assert all((line["method"], line["url"]) == ("POST", batch["endpoint"]) for line in lines)
        bodies = [(line["custom_id"], line["body"]) for line in lines]
        return web.json_response(self.describe(self.add_job(batch.get("metadata"), bodies)))

    async def list(self, request):
        jobs, more = self.page_of_jobs(request.query.get("after"))
        return web.json_response({"data": [self.describe(job) for job in jobs], "has_more": more})

    async def get(self, request):
        return web.json_response(self.describe(self.jobs[request.match_info["job"]]))

    def describe(self, job):
        batch = {"id": job.id, "object": "batch", "status": "in_progress", "metadata": job.tag}
        batch |= {"endpoint": self.route, "completion_window": "24h"}
        batch |= {"created_at": int(job.created), "input_file_id": "file-0"}
        if job.outcomes is None:
            return batch
        failed = sum(isinstance(outcome, Fault) for outcome in job.outcomes.values())
        counts = {"completed": len(job.outcomes) - failed, "failed": failed}
        return batch | {
            "status": "expired" if job.expired else "completed",
            "request_counts": counts | {"total": len(job.bodies)},
            "output_file_id": f"{job.id}-output",
            "error_file_id": f"{job.id}-errors" if failed or job.expired else None,
        }

    async def download(self, request):
        job = self.jobs[request.match_info["job"]]
        files = {"output": [], "errors": []}
        for id_, outcome in job.outcomes.items():
            if failed := isinstance(outcome, Fault):
                response = {"status_code": outcome.status, "body": self.error(outcome)}
            else:
                response = {"status_code": 200, "body": self.reply(job.bodies[id_], outcome)}
            line = {"custom_id": id_, "response": response, "error": None}
            files["errors" if failed else "output"].append(line)
        error = {"code": "batch_expired", "message": "Not run in time."}
        files["errors"] += [{"custom_id": i, "response": None, "error": error} for i in job.expired]
        return json_lines(files[request.match_info["kind"]])
