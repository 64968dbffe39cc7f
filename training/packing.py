"""Many examples in one sequence, as a tree: what their prompts share is read only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Pack:
    """Each token follows the one at its `parent`. `targets` are (place, the token to come next)."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    targets: list[tuple[int, int]] = field(default_factory=list)


def packed(examples: Iterable[tuple[Sequence[int], Sequence[int]]]) -> Pack:
    """Each example is a prompt and a reply. Only replies are learnt."""
    pack, places = Pack(), {}
    for prompt, reply in examples:
        place = -1
        for position, token in enumerate([*prompt, *reply]):
            if position >= len(prompt):
                pack.targets.append((place, token))
            if position == len(prompt) + len(reply) - 1:
                break  # Nothing is predicted from the last token.
            if (place, token) not in places:
                places[place, token] = len(pack.tokens)
                pack.tokens.append(token)
                pack.parents.append(place)
                pack.positions.append(position)
            place = places[place, token]
    return pack
