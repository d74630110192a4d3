"""One module per section of the report.

To add one, write a module whose docstring states the method and whose ``run()`` yields Markdown
tables, and list it here. Only the chosen sections are imported, so only their peers are needed.
"""

SECTIONS = (
    "latency",
    "fit",
    "predict",
    "memory",
    "startup",
    "accuracy",
    "adaptive",
    "matrix",
    "kernel",
    "svm",
    "budget",
    "frontier",
    "published",
    "robustness",
    "endurance",
    "integrations",
    "serving",
    "large",
    "shared",
    "files",
    "records",
)
