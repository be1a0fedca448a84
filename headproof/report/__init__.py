"""One offline HTML page, drawn from results' documents alone."""

from headproof.report.page import Report

__all__ = ["Report"]
