"""A trace and a library as one HTML page, which works offline."""

from ifalcon.report.page import format_report, write_report

__all__ = ["format_report", "write_report"]
