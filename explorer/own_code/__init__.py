"""The user's own tasks, decoders and parts of the model, which are all plain functions.

Code runs only when whoever starts the program passes it in or names its file. Nothing typed or uploaded in the page,
and nothing in a checkpoint or a link, is ever executed.
"""
