import asyncio
import os
import signal
import subprocess
import sys
from functools import partial
from operator import call

import pytest

from followspot.util import child_process as child_module
from followspot.util.child_process import Child, ChildLost
from followspot.util.jsontext import parse
from followspot.util.text import clip
from tests.support.processes import children_running

NAME = "child-under-test"


@pytest.fixture
async def child():
    """Each question is a function, which it calls."""
    own = Child(NAME, partial(partial, call))
    yield own
    await own.stop()
    assert not children_running(NAME)


async def test_a_question_and_an_answer_may_be_larger_than_any_buffer(child):
    large = os.urandom(20_000_000)

    assert await child.ask(partial(bytes, large)) == large


async def test_an_error_comes_back_with_where_it_was_raised_and_the_child_goes_on(child):
    process_id = await child.ask(os.getpid)

    with pytest.raises(TypeError, match="has no len") as raised:
        await child.ask(partial(clip, None, 1))

    assert "in clip" in raised.value.__notes__[0]
    assert await child.ask(os.getpid) == process_id


async def test_an_error_that_cannot_be_made_again_here_loses_the_child(child):
    with pytest.raises(ChildLost, match="TooDeep"):
        await child.ask(partial(parse, "[" * 500 + "]" * 500))


async def test_a_child_that_stops_answering_is_ended_and_another_can_follow(child, monkeypatch):
    frozen = await child.ask(os.getpid)
    os.kill(frozen, signal.SIGSTOP)

    with monkeypatch.context() as patch:
        patch.setattr(child_module, "_TIMEOUT", 0.05)
        with pytest.raises(ChildLost, match="TimeoutError"):
            await child.ask(os.getpid)

    assert not children_running(NAME)
    assert await child.ask(os.getpid) != frozen


async def test_the_answer_to_an_abandoned_question_is_not_given_to_the_next(child):
    await child.start()
    abandoned = asyncio.create_task(child.ask(partial(str, "first")))
    await asyncio.sleep(0)
    abandoned.cancel()
    await asyncio.wait([abandoned])

    assert await child.ask(partial(str, "second")) == "second"


@pytest.mark.parametrize("unbuffered", ["", "1"])
async def test_what_the_child_prints_is_not_taken_for_an_answer(child, tmp_path, monkeypatch, unbuffered):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome to this machine')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)

    async with asyncio.timeout(20):
        assert await child.ask(partial(print, "a stray line", flush=True)) is None
        assert await child.ask(partial(os.write, 1, b"and another")) == 11


def test_the_child_ends_when_its_parent_is_gone():
    ended = subprocess.run([sys.executable, "-m", "followspot.util.child_process"], input=b"", timeout=60, check=False)
    assert ended.returncode == 0
