from datetime import UTC, datetime

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from followspot.events import Usage
from followspot.pricing import Rates, price_of

MILLION = 1_000_000
JANUARY = datetime(2026, 1, 15, tzinfo=UTC).timestamp()
SONNET = "claude-sonnet-4-5-20250929"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from([SONNET, "claude-opus-4-6", "gpt-5-codex", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat", "o3"]),
    st.lists(st.integers(0, 120_000), min_size=5, max_size=5),
    st.integers(1_735_000_000, 1_800_000_000),
)
def test_a_reply_costs_what_the_price_list_says(model, counts, time):
    fresh, cached, output, written, written_long = counts
    ours = Usage(fresh + written + written_long, cached, output, written + written_long, written_long)
    theirs = genai_prices.Usage(
        input_tokens=ours.input + cached,
        cache_read_tokens=cached,
        cache_write_tokens=ours.cache_write,
        cache_write_1h_tokens=written_long,
        output_tokens=output,
    )
    listed = genai_prices.calc_price(theirs, model, genai_request_timestamp=datetime.fromtimestamp(time, UTC))
    assert price_of(ours, model, time, {}) == pytest.approx(float(listed.total_price))


def test_a_long_prompt_raises_the_rates_of_the_whole_request():
    assert price_of(Usage(200_000, 0, MILLION), SONNET, JANUARY, {}) == pytest.approx(0.6 + 15)
    assert price_of(Usage(200_000, 1, MILLION), SONNET, JANUARY, {}) == pytest.approx(1.2 + 22.5, abs=1e-5)


@pytest.mark.parametrize(
    "model", ["anthropic/claude-sonnet-4-5", "my-proxy/claude-sonnet-4-5", f"global.anthropic.{SONNET}-v1:0"]
)
def test_a_model_is_found_under_the_names_that_routers_give_it(model):
    assert price_of(Usage(output=MILLION), model, JANUARY, {}) == pytest.approx(15)


@pytest.mark.parametrize("model", ["my-own-model", "<synthetic>", "", "/", "a/b/c"])
def test_an_unknown_model_has_no_price(model):
    assert price_of(Usage(1, 1, 1), model, JANUARY, {}) is None


@pytest.mark.parametrize("time", [-1e30, 0, 1e30])
def test_any_time_has_a_price(time):
    assert price_of(Usage(output=MILLION), SONNET, time, {}) == pytest.approx(15)


def test_the_settings_win_and_cache_rates_fall_back():
    own = {"Claude-*": Rates(input=1, output=10, cache_write=2)}
    usage = Usage(3 * MILLION, MILLION, MILLION, 2 * MILLION, MILLION)
    assert price_of(usage, SONNET, JANUARY, own) == pytest.approx(1 + 2 * 2 + 1 + 10)
