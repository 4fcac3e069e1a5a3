"""Stands in for the `spaces` package, with the rules of its own scheduler client.

A call must come from a Gradio event. It is granted only if 1.5 times its duration fits into what is left of the quota,
which the time that it really takes then uses up. Its arguments are pickled.
"""

import os
import pickle

import gradio as gr
from gradio.context import LocalContext

FACTOR = 1.5
account = {"left": float(os.environ.get("STAND_IN_QUOTA", 120)), "used_by_a_call": 30, "asked": []}


def GPU(duration):
    def decorate(task):
        def call(*arguments):
            account["asked"].append(seconds := FACTOR * duration(*arguments))
            if not LocalContext.in_event_listener.get(False):
                raise AssertionError("not from a Gradio event")
            if log := os.environ.get("STAND_IN_LOG"):
                with open(log, "w") as file:
                    file.write(LocalContext.request.get().headers["x-ip-token"])
            if seconds > account["left"]:
                raise gr.Error(
                    f"You have exceeded your ZeroGPU quota ({seconds}s requested vs. {account['left']}s left)."
                )
            account["left"] -= account["used_by_a_call"]
            yield from task(*pickle.loads(pickle.dumps(arguments)))

        return call

    return decorate
