"""How the garbage collector runs in a process that lives long."""

import gc


def settle_memory(*, serves_sockets: bool = True) -> None:
    """What start-up made will stay. Reading and folding make no cycles, so there the collector would search in vain."""
    gc.freeze()
    gc.set_threshold(20_000 if serves_sockets else 500_000, 5, 5)
