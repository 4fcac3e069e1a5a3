"""The web app. A tab is a few functions from a `Visit` to page content; `server.py` serves them with Gradio."""
