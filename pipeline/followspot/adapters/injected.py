"""Separates what a person typed from the tagged blocks that an agent puts before and after it."""

from collections.abc import Sequence

_MOST_BLOCKS = 32


def split_injected(text: str, tags: Sequence[str]) -> tuple[list[str], str]:
    """Returns the blocks with these tags that open or close the text, and what is left."""
    blocks, rest = [], text
    for _ in range(_MOST_BLOCKS):
        bare = rest.strip()
        for tag in tags:
            opening, closing = f"<{tag}>", f"</{tag}>"
            if bare.startswith(opening):
                inside, end, rest = bare.partition(closing)
                blocks.append(inside + end)
                break
            if bare.endswith(closing) and (start := bare.rfind(f"\n{opening}")) >= 0:
                blocks.append(bare[start + 1 :])
                rest = bare[:start]
                break
        else:
            break
    return blocks, rest.strip() if blocks else text
