"""Sphinx's settings for the book."""

project = html_title = "Model-free reinforcement learning"
extensions = [
    "autograder.publish.book.typography",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
]

nb_execution_mode = "off"
myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_heading_anchors = 2

default_role = "literal"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # Written out, ArrayLike alone fills five lines.
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_theme_options: dict[str, object] = {"top_of_page_buttons": []}
html_static_path = ["_static"]
html_css_files = ["book.css"]
html_copy_source = False
html_show_copyright = False
html_show_search_summary = False  # Excerpts would show raw TeX, and give answers away.
html_use_index = False
