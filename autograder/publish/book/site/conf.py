"""Sphinx's settings for the book."""

project = html_title = "Model-free reinforcement learning"
extensions = [
    "autograder.publish.book.extension",
    "autograder.publish.book.typography",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.githubpages",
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

# Both keep a contrast of at least 4.5 to 1.
pygments_style, pygments_dark_style = "a11y-high-contrast-light", "a11y-high-contrast-dark"
html_theme = "furo"
html_theme_options: dict[str, object] = {"top_of_page_buttons": []}
html_static_path = ["_static"]
html_css_files = ["book.css", "live/live.css", "print.css"]
html_js_files = ["book.js"]
html_additional_pages = {"search": "search.html"}
templates_path = ["_templates"]
html_copy_source = False
html_show_copyright = False
html_use_index = False
