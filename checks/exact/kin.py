"""The exact arrays whose originals may share memory, though they themselves do not."""

from collections.abc import Iterable

from headproof.checks.exact.arrays import UNREADABLE, Entries


class Kin:
    def __init__(self) -> None:
        # By the id of an array that owns its memory. Being in its family keeps that id unique.
        self._families: dict[int, list[Entries]] = {}

    def join(self, copy: Entries, sources: Iterable[Entries]) -> None:
        family = [copy]
        self._families[id(copy)] = family
        for source in map(_owner, sources):
            other = self._families.setdefault(id(source), [source])
            if other is not family:
                smaller, family = sorted((family, other), key=len)
                family += smaller
                self._families.update(dict.fromkeys(map(id, smaller), family))

    def spoil(self, changed: Entries, itself: bool = False) -> None:
        """Make the kin of an array unreadable."""
        owner = _owner(changed)
        for member in self._families.get(id(owner), [owner]):
            self._families.pop(id(member), None)
            if itself or member is not owner:
                member.fill(UNREADABLE)


def _owner(entries: Entries) -> Entries:
    return entries if entries.base is None else _owner(entries.base)
