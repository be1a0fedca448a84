"""The names of statistics that a claims file may use."""

from functools import lru_cache

from pydantic import ValidationInfo

from headproof.empirical.statistics.definitions import Statistic, statistics
from headproof.theory.dissimilarities import DISSIMILARITIES


def known_statistics(info: ValidationInfo) -> dict[str, Statistic]:
    """Those of every built-in dissimilarity, and of the file's own."""
    return _statistics(*DISSIMILARITIES, *(info.context.own_rows if info.context else ()))


def rows_behind(statistic: str, known: list[str]) -> list[str]:
    """The dissimilarity that a statistic is computed from, if there is one."""
    if statistic in _statistics():
        return []
    return [id for id in known if statistic in _statistics(id)]


@lru_cache(maxsize=64)
def _statistics(*rows: str) -> dict[str, Statistic]:
    return statistics(rows)
