"""One self-contained HTML page for a document."""

from forestep.outputs.report.page import write_report

__all__ = ["write_report"]
