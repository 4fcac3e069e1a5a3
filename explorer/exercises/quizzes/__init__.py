"""For each exercise's function: its test cases, the right answer, and the typical mistakes."""

from explorer.exercises.quiz import Quiz
from explorer.exercises.quizzes.attention import Attention, JoinHeads, LookAheadMask, SplitHeads
from explorer.exercises.quizzes.decoders import BeamSearch, GreedySearch, MaskPredicting
from explorer.exercises.quizzes.layers import FeedForwardNetwork, LayerNorm, SinusoidalPositions
from explorer.exercises.quizzes.training import CrossEntropy, TeacherForcing

ALL: list[Quiz] = [
    *(
        Attention(),
        LookAheadMask(),
        SinusoidalPositions(),
        LayerNorm(),
        SplitHeads(),
        JoinHeads(),
        FeedForwardNetwork(),
    ),
    *(TeacherForcing(), CrossEntropy(), GreedySearch(), BeamSearch(), MaskPredicting()),
]
QUIZZES = {quiz.name: quiz for quiz in ALL}
