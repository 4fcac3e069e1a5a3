"""What one visitor may ask for. A server that others can reach is stricter."""

from dataclasses import dataclass

from explorer.data.budget import Budget
from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.training.plan import Plan


@dataclass(frozen=True)
class Limits:
    shared: bool
    weights: int  # in a model's layers
    max_length: int  # tokens a side
    steps: int
    budget: Budget  # of one run, and of reading one upload
    seconds: float  # of one run; it then stops and keeps the model so far
    upload_megabytes: int
    models: int  # kept for one visitor
    waiting: int  # runs of one visitor that have not ended
    disk_megabytes: int  # of the store, for all visitors together
    days: int | None  # for which a visitor's models are kept after their last visit; None for good

    def check(self, name: str, value: int) -> None:
        if value > getattr(self, name):
            raise ExplorerError(f"error.limit_{name}", value=value, limit=getattr(self, name))

    def check_model(self, config: ModelConfig) -> None:
        self.check("weights", config.size())
        self.check("max_length", config.max_length)

    def check_plan(self, plan: Plan) -> None:
        self.check_model(plan.model)
        self.check("steps", plan.recipe.steps)


PRIVATE = Limits(False, 200_000_000, 1024, 10_000_000, Budget(), float("inf"), 1000, 200, 8, 50_000, None)
SHARED = Limits(True, 5_000_000, 256, 20_000, Budget(megabytes=800, hours=1), 300, 25, 12, 2, 5000, 7)
