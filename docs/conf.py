"""Sphinx's settings for the manual's site, which `make docs` builds.

The whole repository is the source folder, so a link means the same on the site as it does in the Markdown. The README
is the home page, and each Python file in `include_patterns` is a page that shows its code.
"""

import shutil
from pathlib import Path

NAVIGATION = {
    "Start here": ["docs/tutorial", "docs/gallery", "docs/coming-from", "docs/glossary"],
    "Model a system": [
        "docs/how-to/own-data",
        "docs/how-to/shifts",
        "docs/how-to/shared-staff",
        "docs/how-to/turning-people-away",
        "docs/how-to/overflow",
        "docs/how-to/lanes",
        "docs/how-to/starting-state",
        "docs/how-to/machines",
        "docs/how-to/stock-and-transport",
    ],
    "Reach a decision": [
        "docs/how-to/compare-scenarios",
        "docs/how-to/best-option",
        "docs/how-to/roster",
        "docs/how-to/what-matters",
        "docs/how-to/calibrate",
    ],
    "Go further": ["docs/how-to/cluster", "docs/how-to/plain-simpy", "docs/how-to/new-component"],
    "Reference": [
        "docs/reference/model",
        "docs/reference/components",
        "docs/reference/values",
        "docs/reference/input",
        "docs/rules",
        "docs/reference/measures",
        "docs/reference/experiments",
        "docs/reference/goals",
        "docs/reference/optimize",
        "docs/reference/roster",
        "docs/reference/sensitivity",
        "docs/reference/output",
        "docs/reference/animation",
        "docs/reference/saved-files",
        "docs/reference/commands",
    ],
    "About": ["docs/validation", "docs/performance", "docs/architecture", "CHANGELOG"],
}
"""A page that is missing from here fails the build."""

project = html_title = "simkit"
root_doc = "README"
extensions = ["myst_parser"]
source_suffix = {".md": "markdown", ".py": "markdown"}
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "models/*.py", "simkit/running/bag.py"]
exclude_patterns = [".*", "build", "reports", "models/_*"]
myst_heading_anchors = 4
smartquotes = False

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_show_sphinx = html_use_index = False


def complete_source(app, name, source):
    """Give the home page the navigation, and make a page of a Python file."""
    if name == root_doc:
        for caption, pages in NAVIGATION.items():
            source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}\n", *pages, "```\n"])
    elif Path(app.srcdir, f"{name}.py").exists():
        source[0] = f"---\norphan: true\n---\n# {name}.py\n\n````python\n{source[0]}````\n"


def write_index(app, error):
    """Copy the home page to the name that web servers look for."""
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", complete_source)
    app.connect("build-finished", write_index)
