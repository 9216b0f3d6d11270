"""Events become rows. No I/O and no clock: the same events give the same rows, however they are batched."""
