"""A strict stand-in for Gemini's generateContent, files and batches."""

import base64
import json
import re

from aiohttp import web

from tests.support.loopback import Fault, Loopback, json_lines, only

FINISH = {"stop": "STOP", "length": "MAX_TOKENS", "refused": "SAFETY"}
STATUS = {
    400: ("INVALID_ARGUMENT", 3),
    401: ("UNAUTHENTICATED", 16),
    403: ("PERMISSION_DENIED", 7),
    404: ("NOT_FOUND", 5),
    429: ("RESOURCE_EXHAUSTED", 8),
}


def canonical(value):
    """Google takes either case of a field's name, and either alphabet of base64."""
    if isinstance(value, list):
        return [canonical(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    fields = {re.sub(r"_(\w)", lambda m: m[1].upper(), k): canonical(v) for k, v in value.items()}
    if "data" in fields:
        fields["data"] = fields["data"].replace("-", "+").replace("_", "/")
    return fields


def _parts(body):
    parts = []
    for part in (part for content in canonical(body)["contents"] for part in content["parts"]):
        if response := part.get("functionResponse"):
            parts += [{"text": text} for text in response["response"].values()]
            parts += response.get("parts", ())
        else:
            parts.append(part)
    return parts


def _functions(parts, kind):
    return [(part[kind].get("id"), part[kind]["name"]) for part in parts if kind in part]


class GeminiServer(Loopback):
    @staticmethod
    def text_of(body):
        return "\n".join(part["text"] for part in _parts(body) if "text" in part)

    @staticmethod
    def images_of(body):
        blobs = [part["inlineData"] for part in _parts(body) if "inlineData" in part]
        return [base64.b64decode(blob["data"], validate=True) for blob in blobs]

    def routes(self):
        return [
            web.post("/{version:v1|v1beta}/models/{model}:generateContent", self.call),
            web.post("/v1/models/{model}:batchGenerateContent", self.create),
            web.post("/upload/v1/files", self.upload),
            web.get("/v1/files/{job}:download", self.download),
            web.get("/v1/batches", self.list),
            web.get("/v1/batches/{job}", self.get),
        ]

    def key_in(self, headers):
        return headers.get("x-goog-api-key", "")

    def check(self, body):
        body = canonical(body)
        usual = ("contents", "systemInstruction", "generationConfig", "continuationToken")
        only(body, *usual, "tools", "toolConfig")
        config = body.get("generationConfig", {})
        only(config, "maxOutputTokens", "temperature", "mediaResolution", "thinkingConfig", "seed")
        only(config.get("thinkingConfig", {}), "thinkingLevel", "thinkingBudget", "includeThoughts")
        assert {content["role"] for content in body["contents"]} <= {"user", "model"}
        calls = []
        for parts in (content["parts"] for content in body["contents"]):
            assert _functions(parts, "functionResponse") == calls, "each call needs one response"
            if calls := _functions(parts, "functionCall"):
                assert parts in canonical(self.issued), "a call is missing its thought_signature"
            nested = any("parts" in part.get("functionResponse", ()) for part in parts)
            assert not (nested and "gemini-2" in self.paths[-1]), "a response can't hold media"
        assert not calls
        self.images_of(body)

    def reply(self, body, says):
        usage = {"promptTokenCount": 100, "cachedContentTokenCount": 40}
        reply = {"usageMetadata": usage, "modelVersion": "m-001"}
        if says.finish == "blocked":
            return reply | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        usage |= {"candidatesTokenCount": 5} | (
            {"thoughtsTokenCount": 20} if says.reasoning else {}
        )
        parts = [{"text": says.reasoning, "thought": True}] if says.reasoning else []
        parts += [{"text": says.text}] if says.text else []
        for n, (name, arguments) in enumerate(says.calls):
            signed = {} if n else {"thoughtSignature": "c2lnbmVk"}
            call = {"id": self.call_id(n), "name": name, "args": arguments}
            parts.append({"functionCall": call, **signed})
        if says.calls:
            self.issued.append(parts)
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        return reply | {"candidates": [content | {"finishReason": FINISH[says.finish]}]}

    def error(self, fault):
        status = STATUS.get(fault.status, ["INTERNAL"])[0]
        details = [{"reason": fault.code}] if fault.code else []
        error = {"code": fault.status, "message": fault.message, "status": status}
        return {"error": error | {"details": details}}

    async def upload(self, request):
        headers = request.headers
        if headers["x-goog-upload-command"] == "start":
            assert headers["x-goog-upload-protocol"] == "resumable"
            size = headers["x-goog-upload-header-content-length"]
            url = f"{self.url}/upload/v1/files?upload_id=1&size={size}"
            return web.json_response({}, headers={"X-Goog-Upload-URL": url})
        assert headers["x-goog-upload-command"] == "upload, finalize"
        assert headers["x-goog-upload-offset"] == "0"
        name = f"files/f{len(self.files)}"
        self.files[name] = await request.read()
        assert len(self.files[name]) == int(request.query["size"])
        return web.json_response(
            {"file": {"name": name}}, headers={"X-Goog-Upload-Status": "final"}
        )

    async def create(self, request):
        batch = (await request.json())["batch"]
        lines = map(json.loads, self.files[batch["inputConfig"]["fileName"]].splitlines())
        job = self.add_job(batch["displayName"], [(line["key"], line["request"]) for line in lines])
        return web.json_response(self.describe(job))

    async def list(self, request):
        jobs, more = self.page_of_jobs(request.query.get("pageToken"))
        page = {"operations": [self.describe(job) for job in jobs]} if jobs else {}
        return web.json_response(page | ({"nextPageToken": jobs[-1].id} if more else {}))

    async def get(self, request):
        return web.json_response(self.describe(self.jobs[request.match_info["job"]]))

    def describe(self, job):
        metadata = {"displayName": job.tag, "state": "BATCH_STATE_RUNNING"}
        if job.outcomes is not None and job.expired:  # Nothing is left of an expired job.
            metadata["state"] = "BATCH_STATE_EXPIRED"
        elif job.outcomes is not None:
            metadata["state"] = "BATCH_STATE_SUCCEEDED"
            metadata["output"] = {"responsesFile": f"files/{job.id}"}
            metadata["batchStats"] = {"successfulRequestCount": str(len(job.outcomes))}
        return {"name": f"batches/{job.id}", "metadata": metadata}

    async def download(self, request):
        assert request.query["alt"] == "media"
        job = self.jobs[request.match_info["job"]]
        return json_lines(self.result(job, id_) for id_ in job.outcomes)

    def result(self, job, id_):
        if isinstance(outcome := job.outcomes[id_], Fault):
            code = STATUS.get(outcome.status, ("INTERNAL", 13))[1]
            return {"key": id_, "error": {"code": code, "message": outcome.message}}
        return {"key": id_, "response": self.reply(job.bodies[id_], outcome)}
