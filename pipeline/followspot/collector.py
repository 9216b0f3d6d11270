"""How the garbage collector runs in a process that lives long."""

import gc


def settle_memory() -> None:
    """What start-up made will stay, and events make few cycles: the collector has little to find."""
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)
