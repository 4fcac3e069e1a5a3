"""Ways to get an output from a model. `greedy.py` and `one_pass.py` are the two basic ones."""

from explorer.decoding.beam import Beam
from explorer.decoding.decoder import Decoder
from explorer.decoding.draft_verify import DraftVerify
from explorer.decoding.greedy import Greedy
from explorer.decoding.mask_predict import MaskPredict
from explorer.decoding.one_pass import NatEnd, NatLength
from explorer.decoding.sample import Sample
from explorer.decoding.teacher_forced import TeacherForced

ALL: list[type[Decoder]] = [Greedy, Beam, Sample, TeacherForced, NatLength, NatEnd, MaskPredict, DraftVerify]
DECODERS = {decoder.name: decoder for decoder in ALL}
