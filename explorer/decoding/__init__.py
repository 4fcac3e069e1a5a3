"""Ways to get an output from a trained model, one algorithm to a file.

    model.py           how the Transformer is asked for the next token. Start here.
    greedy.py          autoregressive (AR): one token a pass, always the likeliest
    sample.py          AR, drawing each token at random
    beam.py            AR, keeping several outputs in the running
    teacher_forced.py  AR as training sees it
    one_pass.py        non-autoregressive (NAT): all tokens in one pass
    ctc.py             NAT in one pass, where each token finds its own place
    mask_predict.py    NAT, improved over several passes
    draft_verify.py    NAT drafts and AR checks

Each decodes one source and records nothing. `explorer/inference/` runs many at once, and notes what they ask.
"""

from explorer.decoding.beam import Beam
from explorer.decoding.ctc import Ctc
from explorer.decoding.decoder import Decoder
from explorer.decoding.draft_verify import DraftVerify
from explorer.decoding.greedy import Greedy
from explorer.decoding.mask_predict import MaskPredict
from explorer.decoding.one_pass import NatEnd, NatLength
from explorer.decoding.sample import Sample
from explorer.decoding.teacher_forced import TeacherForced

ALL: list[type[Decoder]] = [Greedy, Beam, Sample, TeacherForced, NatLength, NatEnd, Ctc, MaskPredict, DraftVerify]
DECODERS = {decoder.name: decoder for decoder in ALL}
