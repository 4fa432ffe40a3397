"""Sphinx's settings for the slides."""

project = "Model-free reinforcement learning"
extensions = ["myst_parser", "sphinx.ext.mathjax", "sphinx-mathjax-offline", "sphinx_revealjs"]

myst_enable_extensions = ["colon_fence", "dollarmath"]

revealjs_style_theme = "white"
revealjs_static_path = ["_static"]
revealjs_css_files = ["slides.css"]
revealjs_script_files = ["fit.js"]
revealjs_script_conf = {
    "width": 1280,
    "height": 720,
    "center": False,
    "hash": True,
    "slideNumber": "c/t",
    "transition": "none",
}
html_copy_source = False
