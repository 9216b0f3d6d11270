"""Sound JSON values with a few parts replaced, which get much further into a parser than random ones."""

import copy

from hypothesis import strategies as st

_ODD = st.sampled_from([None, True, -1, 2**70, 1e300, float("nan"), "", "x" * 300, "\ud800", "9" * 30, [], {}, [{}]])


def _checkpoints(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _checkpoints(value[key])


@st.composite
def damaged(draw, sound):
    value = copy.deepcopy(sound)
    places = list(_checkpoints(value))
    for place in draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=8)):
        container, key = places[place]
        container[key] = copy.deepcopy(draw(_ODD | st.text(max_size=5)))
    return value
