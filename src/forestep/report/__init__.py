"""One self-contained HTML page for a document."""

from forestep.report.page import write_report

__all__ = ["write_report"]
