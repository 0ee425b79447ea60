"""`--tools zoom`, from the command line to the stand-in servers and back."""

import json
from io import BytesIO

import numpy as np
import PIL.Image
import pytest

import snellen
from snellen.analysis.tool_use import tool_use_of
from snellen.asking.zoom import ZOOM
from snellen.core.hashing import digest
from snellen.results.headline import under_metric
from tests.calls.test_spending import PRICES, ending_jobs
from tests.support.commands import spawn, wait_for, write_rows
from tests.support.hosted import SERVERS, size_of
from tests.support.loopback import HANG, Fault, Says
from tests.support.openai_server import OpenAIServer, images_of, text_of
from tests.support.responses_server import ResponsesServer
from tests.support.searcher import searcher

APIS = {
    "openai:m": SERVERS["openai"],
    "openai:gpt-5,api=responses": ResponsesServer,
    "anthropic:m": SERVERS["anthropic"],
    "gemini:m": SERVERS["gemini"],
}
REGION = [0.25, 0.5, 0.5, 1]


def noise(n):
    return np.random.default_rng(n).integers(0, 256, (200, 400, 3), dtype=np.uint8)


def pixels(data):
    return np.asarray(PIL.Image.open(BytesIO(data)))


@pytest.fixture
def quiz(tmp_path):
    rows = []
    for n in range(3):
        PIL.Image.fromarray(noise(n)).save(tmp_path / f"{n}.png")
        rows.append({"id": n, "image": f"{n}.png", "question": f"Is {n} fine?", "answer": "yes"})
    return write_rows(tmp_path / "quiz.jsonl", rows)


@pytest.fixture
def zoom(cli, quiz):
    def zoom(server, *flags, model="openai:m", data=quiz):
        spec = f"{model},base_url={server.url},{PRICES}"
        return cli("run", data, "-m", spec, "--tools", "zoom", *flags, "--json")

    return zoom


def zooming(*rounds):
    """A model that makes these calls, a round at a time, and is right only after them."""

    def respond(body):
        if "tools" not in body:
            return "no"
        turns = next(body[name] for name in ("messages", "input", "contents") if name in body)
        done = sum(
            each.get("role") in ("assistant", "model") or each.get("type") == "reasoning"
            for each in turns
        )
        return Says(None, reasoning="Hm.", calls=rounds[done]) if done < len(rounds) else "yes"

    return respond


def call(bbox=REGION, **more):
    return "zoom", {"bbox": bbox, **more}


@pytest.mark.parametrize("flags", [(), ("--batch",)])
@pytest.mark.parametrize("model", APIS)
def test_each_api_gets_its_calls_answered_with_the_originals_pixels(zoom, model, flags):
    respond = zooming([call(), call("left")], [call([0, 0, 0.1, 0.1])])
    with APIS[model](respond) as server, ending_jobs(server):
        done = zoom(server, "--max-pixels", 20_000, "--box", "xyxy", *flags, model=model)
        again = zoom(server, "--max-pixels", 20_000, "--box", "xyxy", model=model)
    use = done.run["tools"]
    assert (done.status, done.run["value"], use["without_tool"]["value"]) == (0, 100, 0)
    assert (use["calls"], use["bad_calls"], use["gain"]["difference"]) == (9, 3, 100)
    assert (use["with_tool"]["steps"], use["without_tool"]["steps"]) == (3, 1)
    assert use["with_tool"]["cost"] == done.run["cost"] > 2 * use["without_tool"]["cost"] > 0
    assert (len(server.requests), again.run["tools"]) == (12, use)
    last = next(
        body
        for body in server.requests
        if "Is 1" in server.text_of(body) and len(server.images_of(body)) == 3
    )
    whole, first, second = server.images_of(last)
    assert size_of(whole) == (200, 100)
    assert np.array_equal(pixels(first), noise(1)[100:, 100:200])
    assert np.array_equal(pixels(second), noise(1)[:20, :40])
    assert "bbox must be four numbers" in json.dumps(last)


@pytest.mark.parametrize(
    ("model", "flags", "bbox"),
    [
        ("openai:gemini-3-pro", (), [500, 250, 1000, 500]),
        ("openai:qwen3-vl", (), [250, 500, 500, 1000]),
        ("openai:molmo", (), [25, 50, 50, 100]),
        ("openai:m,box=xywh-pixels", (), [100, 100, 100, 100]),
        ("openai:claude-opus-5", ("--max-pixels", 20_000), [50, 50, 100, 100]),
        ("openai:m,box=xyxy-pixels,max_image_side=200", (), [50, 50, 100, 100]),
        ("openai:qwen2.5-vl", (), [98, 98, 196, 196]),  # It sees 392 x 196 pixels.
        ("openai:m", (), [0.25, 0.5, 0.5, 1.02]),
    ],
)
def test_a_region_is_read_in_the_models_convention(zoom, model, flags, bbox):
    with OpenAIServer(zooming([call(bbox)])) as server:
        zoom(server, *flags, model=model)
    sent = [images_of(body) for body in server.requests if "Is 0" in text_of(body)]
    assert np.array_equal(pixels(max(sent, key=len)[1]), noise(0)[100:, 100:200])


def test_bad_calls_get_their_cause_back_and_are_counted(zoom):
    bad = {
        "no such tool": ("python", {"code": "open('ran', 'w')"}),
        "JSON object": ("zoom", '{"bbox": [0, 0'),
        "four numbers": call([0, 0, True, float("nan")]),
        "outside the picture": call([0, 0, 500, 500]),
        "no area": call([0.5, 0.5, 0.2, 0.9]),
    }
    with OpenAIServer(zooming(list(bad.values()))) as server:
        run = zoom(server, "--limit", 1).run
    last = max(server.requests, key=lambda body: len(body["messages"]))
    for cause, message in zip(bad, last["messages"][2:], strict=True):
        assert cause in message["content"]
    assert (run["value"], run["tools"]["bad_calls"]) == (100, 5)


def test_a_model_that_never_stops_is_bounded_and_its_call_is_no_answer(zoom):
    with OpenAIServer(lambda body: Says("yes", calls=[call()])) as server:
        run = zoom(server, "--max-steps", 2, "--limit", 1).run
    with_tool = [body for body in server.requests if "tools" in body]
    assert [body.get("tool_choice") for body in with_tool] == [None, None, "none"]
    assert (run["value"], run["counts"]["unreadable"], run["tools"]["at_limit"]) == (0, 1, 1)


def test_the_numbers_of_a_cut_off_call_are_not_read_as_a_box(zoom):
    cut = Says('<tool_call>{"name": "zoom", "arguments": {"bbox": [0, 0, 1, 1]', "length")
    with OpenAIServer(lambda body: cut) as server:
        run = zoom(server, "--limit", 1, data="eyechart-search").run
    assert run["counts"]["truncated"] == 1


def test_the_picture_is_chosen_by_number_and_examples_do_not_count(zoom, tmp_path, quiz):
    rows = [
        {"images": [f"{a}.png", f"{b}.png"], "question": f"Is {a} like {b}?", "answer": "yes"}
        for a, b in ((0, 1), (1, 2))
    ]

    def respond(body):
        first = "tools" in body and len(images_of(body)) == 4
        return Says(None, calls=[call(image=2), call(image=3)]) if first else "yes"

    with OpenAIServer(respond) as server:
        run = zoom(server, "--shots", 1, data=write_rows(tmp_path / "two.jsonl", rows)).run
    *_, second, crop = max(map(images_of, server.requests), key=len)
    assert np.array_equal(pixels(crop), pixels(second)[100:, 100:200])
    assert run["tools"]["bad_calls"] == 1


def test_a_callable_zooms_in_the_text_form(quiz, tmp_path):
    prompts = []

    def model(prompt, images):
        prompts.append(prompt)
        if [each.size for each in images] == [(400, 200), (100, 100)]:
            return "yes"
        asks = f'<tool_call>{{"name": "zoom", "arguments": {{"bbox": {REGION}}}}}</tool_call>'
        return asks if "<tool_call>" in prompt else "no"

    run = snellen.run(quiz, model, tools="zoom", store=tmp_path / "store")
    assert (run.value, run.to_dict()["tools"]["gain"]["difference"]) == (100, 100)
    assert snellen.load(store=tmp_path / "store").to_dict()["tools"] == run.to_dict()["tools"]
    # What a model reads is part of the score: a change needs a new version.
    assert (ZOOM.version, digest(sorted(prompts))) == (1, "2563165486647255c78e1efff9514316")


def test_a_call_to_a_tool_that_was_not_offered_fails_in_a_batch_too(cli, quiz):
    with OpenAIServer(lambda body: Says(None, calls=[call()])) as server, ending_jobs(server):
        command = ("run", quiz, "-m", f"openai:m,base_url={server.url}", "--json")
        assert [cli(*command, *flags).run["counts"]["failed"] for flags in ((), ["--batch"])] == [
            3,
            3,
        ]


def test_a_server_without_tools_is_told_of_the_text_form(zoom):
    refusal = Fault(400, '"auto" tool choice requires --enable-auto-tool-choice to be set')
    with OpenAIServer(lambda body: refusal if "tools" in body else "yes") as server:
        assert "tools=text" in zoom(server).err
        assert zoom(server, model="openai:m,tools=text").run["value"] == 100
    assert any("<tool_call>" in text_of(body) for body in server.requests)


def test_a_run_killed_between_two_steps_repeats_only_the_call_in_flight(zoom, quiz):
    answer = zooming([call()], [call([0, 0, 1, 1])])
    with OpenAIServer(lambda body: HANG if len(images_of(body)) == 2 else answer(body)) as server:
        model = f"openai:m,base_url={server.url},{PRICES}"
        process = spawn("run", quiz, "-m", model, "--tools", "zoom", "--concurrency", 1)
        try:
            wait_for(lambda: any(len(images_of(body)) == 2 for body in server.requests))
        finally:
            process.kill()
            process.communicate()
        in_flight, server.respond = server.requests[-1], answer
        assert zoom(server).run["value"] == 100
    assert [body for body in server.requests if server.requests.count(body) > 1] == [in_flight] * 2
    assert len(server.requests) == 3 + 9 + 1


def test_steps_are_forecast_budgeted_and_sharded(zoom, cli):
    with OpenAIServer(zooming([call()], [call([0, 0, 1, 1])])) as server:
        dry = zoom(server, "--dry-run").json
        assert (dry["models"][0]["calls"], dry["models"][0]["later_calls"]) == (6, 15)
        assert [len(prompt["tools"]) for prompt in dry["prompts"]] == [0, 1]
        stopped = zoom(server, "--budget", 4.5, "--max-tokens", 8)
        assert (stopped.status, 0 < len(server.requests) < 12) == (3, True)
        for shard in ("0/2", "1/2"):
            assert zoom(server, "--shard", shard, "--max-tokens", 8).status == 0
        run = zoom(server, "--max-tokens", 8).run
    assert (len(server.requests), run["calls"]["made"], run["tools"]["gain"]["complete"]) == (
        12,
        0,
        True,
    )
    assert "Paired gain over no tool: +100.0" in cli("show").out


def test_the_run_without_the_tool_is_the_plain_run(zoom, cli, quiz):
    with OpenAIServer() as server:
        plain = cli("run", quiz, "-m", f"openai:m,base_url={server.url}", "--json").run
        run, fewer = zoom(server).run, zoom(server, "--max-steps", 1).run
    assert (run["tools"]["without_tool"]["run"], len(server.requests)) == (plain["id"], 6)
    assert len({each["protocol"]["id"] for each in (plain, run, fewer)}) == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--tools", "python"), "zoom"),
        (("--tools", "zoom", "--structured"), "can't call zoom"),
        (("--max-steps", 2), "add --tools zoom"),
        (("--tools", "zoom", "--blind", "--dry-run"), "--tools has no effect"),
    ],
)
def test_flags_that_cannot_apply_are_named(cli, quiz, flags, message):
    assert message in cli("run", quiz, "-m", "openai:m,base_url=http://127.0.0.1:1", *flags).err


def test_a_model_that_zooms_has_better_acuity_on_eyechart_search(zoom, cli):
    with OpenAIServer(searcher) as server:
        run = zoom(server, "--limit", 56, data="eyechart-search").run
    plain = cli("show", run["tools"]["without_tool"]["run"], "--json").run
    assert run["acuity"]["pixels"] < 0.8 * plain["acuity"]["pixels"]
    assert run["tools"]["gain"]["interval"][0] > 0
    (viewed,) = under_metric([snellen.load(run["id"])], "iou_50")
    gain = run["metrics"]["iou_50"] - plain["metrics"]["iou_50"]
    assert tool_use_of(viewed).gain.difference == pytest.approx(gain)
