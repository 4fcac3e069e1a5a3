"""The lessons, as YAML files, and their reader."""
