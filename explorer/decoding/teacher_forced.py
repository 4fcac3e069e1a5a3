"""What training sees: the decoder reads the right answer, not its own output, and predicts every next token."""

from dataclasses import dataclass

from explorer.decoding.decoder import Autoregressive
from explorer.decoding.model import Model, likeliest
from explorer.messages import ExplorerError


@dataclass(frozen=True, kw_only=True)
class TeacherForced(Autoregressive):
    name = "teacher-forced"
    reference: tuple[int, ...] = ()  # the right answer

    def decode(self, model: Model) -> list[int]:
        if not self.reference:
            raise ExplorerError("error.needs_reference")
        # One pass does it: the look-ahead mask hides from each position the very token that it is to predict.
        predictions = likeliest(model.every_next_token(self.reference))
        # Training scores every prediction, END too, and the app shows them all. Only the output's text leaves END out.
        return [token for token in predictions if token != model.end]
