import subprocess
import sys

import genai_prices
import PIL.Image
import pytest

from snellen.core.call import Usage
from snellen.core.image import Image
from snellen.core.model import Priced
from tests.support.hosted import NOWHERE, asking, hosted, stored

USAGE = Usage(input_tokens=1000, output_tokens=200, cache_read_tokens=400, reasoning_tokens=50)


@pytest.mark.parametrize(
    ("provider", "name", "listed_as"),
    [
        ("openai", "gpt-4o", "openai"),
        ("anthropic", "claude-sonnet-4-5", "anthropic"),
        ("gemini", "gemini-2.5-pro", "google"),
    ],
)
def test_listed_models_cost_what_genai_prices_says(provider, name, listed_as):
    usage = genai_prices.Usage(input_tokens=1000, output_tokens=200, cache_read_tokens=400)
    listed = float(genai_prices.calc_price(usage, name, provider_id=listed_as).total_price)
    model = hosted(provider, NOWHERE, name)
    assert isinstance(model, Priced)
    assert model.price(USAGE) == listed > 0
    uncached = Usage(input_tokens=1000, output_tokens=200)
    assert model.price(uncached, batch=True) == pytest.approx(model.price(uncached) / 2)
    assert model.price(Usage(input_tokens=1, cache_read_tokens=5)) > 0


def test_an_unknown_price_is_none_until_the_user_gives_it(provider):
    assert hosted(provider, NOWHERE, "gpt-unheard-of").price(USAGE) is None
    model = hosted(provider, NOWHERE, input_price=2, output_price=10)
    assert (model.price(USAGE), model.price(USAGE, batch=True)) == (0.004, 0.002)


def test_ones_own_server_has_no_price_and_imports_no_price_list():
    assert hosted("openai", NOWHERE, "gpt-4o", server="vllm").price(USAGE) is None
    code = (
        "import sys; from snellen.core.call import Usage; from snellen.core.model import ModelSpec;"
        "from snellen.models.hosted.openai import from_spec;"
        f"model = from_spec(ModelSpec('openai', 'm', dict(base_url='{NOWHERE}')));"
        "assert model.price(Usage()) is None;"
        "assert 'genai_prices' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("provider", "name", "size", "counted"),
    [
        ("openai", "gpt-4o", (1024, 1024), 85 + 4 * 170),
        ("openai", "gpt-4o", (2048, 4096), 85 + 6 * 170),
        ("openai", "gpt-4o-mini", (512, 512), 8500),
        ("openai", "gpt-4.1-mini", (1024, 1024), 1024 * 1.62),
        ("openai", "gpt-5.5", (3200, 1600), 5000),
        ("anthropic", "claude-sonnet-4-5", (1920, 1080), 52 * 30),
        ("anthropic", "claude-opus-4-7", (1920, 1080), 69 * 39),
        ("gemini", "gemini-2.5-pro", (384, 200), 258),
        ("gemini", "gemini-2.5-pro", (1536, 1536), 4 * 258),
        ("gemini", "gemini-3-pro-preview", (800, 600), 1120),
    ],
)
def test_estimates_err_on_the_high_side(provider, name, size, counted):
    request = asking(stored(PIL.Image.new("1", size)), max_tokens=300)
    estimate = hosted(provider, NOWHERE, name).estimate(request)
    assert counted <= estimate.input_tokens < 1.6 * counted
    assert estimate.output_tokens == 300


def test_a_broken_image_does_not_break_an_estimate(provider):
    request = asking(Image("a.png", lambda: b"text"), "word " * 100)
    assert hosted(provider, NOWHERE).estimate(request).input_tokens > 100


@pytest.mark.parametrize(
    ("provider", "name"),
    [("gemini", "gemini-3.5-flash"), ("anthropic", "claude-opus-4-1"), ("openai", "gpt-5.3")],
)
def test_a_batch_costs_half_though_the_list_has_no_batch_price(provider, name):
    model = hosted(provider, NOWHERE, name)
    assert model.price(USAGE, batch=True) == pytest.approx(model.price(USAGE) / 2)
