"""What a pool decides without Ray."""

import asyncio
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.core.errors import InputError
from snellen.core.model import ModelSpec
from snellen.models import hf
from snellen.models.hf.recipe import CheckpointRecipe
from snellen.models.pool.backlog import MAX_WAITING, Backlog, PendingRequest, WorkerQueue
from snellen.models.pool.shares import Share, divide
from tests.support import tiny_models
from tests.support.commands import colour_quiz
from tests.support.hosted import asking, image


@pytest.mark.parametrize(
    ("nodes", "workers", "expected"),
    [
        ([Share(2)], 2, (2, Share(1))),
        ([Share(2)], 3, (3, Share(0.5))),
        ([Share(8), Share(8)], None, (2, Share(8))),
        ([Share(64, 8)], None, (8, Share(8, 1))),
        ([Share(64, 8)], 2, (2, Share(32, 4))),
        ([Share(16, 1)], 3, (3, Share(5, 0.3333))),
        ([Share(32, 4), Share(32, 4)], 1, (1, Share(32, 4))),
        ([Share(96), Share(32, 4), Share(32, 4)], 3, (3, Share(16, 2))),
    ],
)
def test_each_worker_gets_the_largest_share_that_fits_on_a_node(nodes, workers, expected):
    assert divide(nodes, workers) == expected


@given(
    st.lists(st.builds(Share, st.integers(1, 64), st.integers(0, 8)), min_size=1, max_size=5),
    st.integers(1, 40),
)
def test_the_workers_always_fit(nodes, workers):
    _, share = divide(nodes, workers)
    assert share.cores > 0
    assert bool(share.gpus) == any(node.gpus for node in nodes)
    places = (
        min(node.cores / share.cores, node.gpus / share.gpus if share.gpus else workers)
        for node in nodes
    )
    assert sum(map(int, places)) >= workers


def backlog_of(seeds, *capacities):
    backlog = Backlog()
    backlog.queues += map(WorkerQueue, capacities)
    for seed in seeds:
        backlog.add(PendingRequest(asking(image(seed=seed), str(seed)), None))
    return backlog


def fill(backlog, queue, fair_share=100):
    while pending := backlog.take(queue, fair_share):
        queue.requests.add(pending)
    return sorted(int(pending.request.messages[0].content[1]) for pending in queue.requests)


def test_a_worker_takes_a_batch_and_leaves_another_workers_image_alone():
    backlog = backlog_of([0, 0, 0, 1, 1, 1, 2, 2, 2], 4, 4)
    assert [fill(backlog, queue) for queue in backlog.queues] == [[0, 0, 0, 1], [2, 2, 2]]


def test_the_last_requests_are_shared_out():
    backlog = backlog_of(range(4), 32, 32)
    assert [fill(backlog, queue, fair_share=2) for queue in backlog.queues] == [[0, 1], [2, 3]]


def test_an_idle_worker_helps_with_an_image_that_has_very_many_requests():
    backlog = backlog_of([0] * (MAX_WAITING + 3), 2, 2)
    assert [fill(backlog, queue) for queue in backlog.queues] == [[0, 0], [0, 0]]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny_models.save(tiny_models.llama, tmp_path_factory.mktemp("tiny"))


def recipe_of(folder, **options):
    spec = ModelSpec("hf", str(folder), options)
    return CheckpointRecipe.of(spec, hf.from_spec(spec).card)


def test_a_worker_takes_the_drivers_dtype_and_is_spread_over_its_gpus(checkpoint):
    recipe = recipe_of(checkpoint)
    assert recipe.options(gpus=0) == {"dtype": "float32", "device": "cpu"}
    assert recipe.options(gpus=0.5) == {"dtype": "float32", "device": "cuda"}
    assert recipe.options(gpus=2) == {"dtype": "float32", "device_map": "auto"}
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"):
        recipe_of(checkpoint, device="cuda:1")


def test_a_worker_refuses_other_weights_at_the_same_path(tmp_path):
    recipe = recipe_of(tiny_models.save(tiny_models.llama, tmp_path))
    tiny_models.save(tiny_models.llama, tmp_path, seed=1)
    with pytest.raises(InputError, match="isn't the driver's"):
        asyncio.run(recipe.make(gpus=0))


def test_without_ray_the_error_names_the_extra(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    outcome = cli("run", colour_quiz(tmp_path), "-m", "py:builtins:max", "--workers", 2)
    assert outcome.status == 2
    assert 'pip install ".[ray]"' in outcome.err


def test_a_hosted_model_is_told_that_it_gets_no_workers(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    outcome = cli("run", colour_quiz(tmp_path), "-m", "openai:m", "--workers", 2, "--dry-run")
    assert outcome.status == 0
    assert "openai:m gets no workers" in outcome.err
