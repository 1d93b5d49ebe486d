"""One self-contained HTML file, made of the pages' own tables and figures."""

from pathforge_core.export.report.document import report_html
from pathforge_core.export.report.pseudonyms import check_pseudonyms
from pathforge_core.export.report.request import Request

__all__ = ["Request", "check_pseudonyms", "report_html"]
