"""An audit of video shows whether a score needs several frames, and their order."""

import json

import pytest

from tests.support.clips import number_in, write_clip


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def reads_the_order(prompt, images):
    numbers = list(map(number_in, images))
    return "yes" if len(numbers) > 1 and numbers == sorted(numbers) else "no"


def reads_any_frame(prompt, images):
    return "yes" if images else "no"


def test_one_frame_and_shuffled_frames_cost_only_the_model_that_needs_motion(cli, tmp_path):
    rows = []
    for n in range(12):
        write_clip(tmp_path / f"{n}.mp4", 6 + n, size=(48, 16))
        rows.append({"video": f"{n}.mp4", "question": "Does it count up?", "answer": "yes"})
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
    models = [f"-m=py:{__name__}:{name},id=1" for name in ("reads_the_order", "reads_any_frame")]
    command = ("audit", "items.jsonl", *models, "--frames", 6)
    found = json.loads(cli(*command, "--json").out)["models"]
    drops = [
        {name: drop["difference"] for name, drop in each["motion_drops"].items()} for each in found
    ]
    assert drops == [{"one-frame": n, "shuffled-frames": n} for n in (100, 0)]
    assert found[0]["range"][0] > 0
    said = " ".join(cli(*command).out.split())
    assert "It loses 100.0 points" in said
    assert "It shows no clear loss with the frames shuffled" in said
