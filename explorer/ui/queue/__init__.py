"""The queue of training runs, and the processes that carry them out."""
