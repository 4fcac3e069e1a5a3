"""Traces and runs as things to look at. Python makes every label and number; `assets/` only draws them."""
