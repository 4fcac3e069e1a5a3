"""Sound as the encoder's input. It takes the place of the source's embedding; the rest of the model is the same."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import gelu

from explorer.model.probe import Probe


class AudioShape(NamedTuple):
    frames: int  # at most; a frame is 10 ms of sound
    bands: int  # of pitch, in each frame
    kernel: int  # frames that one convolution sees at a time
    stride: int  # frames to one encoder position: an even number

    def positions(self, frames: int) -> int:
        return (frames + self.stride - 1) // self.stride


class AudioFrontEnd(nn.Module):
    """Two convolutions along time, which also thin the frames out: sound has far more of them than text has tokens."""

    def __init__(self, shape: AudioShape, width: int) -> None:
        super().__init__()
        self.strides = shape.stride // 2, 2
        first = nn.Conv1d(shape.bands, width, shape.kernel, self.strides[0], padding=shape.kernel // 2)
        second = nn.Conv1d(width, width, shape.kernel, self.strides[1], padding=shape.kernel // 2)
        self.convolutions = nn.ModuleList([first, second])

    def forward(self, frames: Tensor, is_real: Tensor | None, probe: Probe) -> Tensor:
        """[batch, frame, band] -> [batch, position, width]"""
        x = frames.transpose(1, 2)  # [batch, band, frame], as convolutions take it
        for convolution, stride in zip(self.convolutions, self.strides, strict=True):
            if is_real is not None:  # padding is set to 0, so that a clip gives the same in any batch
                x, is_real = x * is_real[:, None], is_real[:, ::stride]
            x = gelu(convolution(x))
        return probe("embedding", x.transpose(1, 2))

    def thin_out(self, is_real: Tensor | None) -> Tensor | None:
        """From which frames are not padding, to which positions are not."""
        return None if is_real is None else is_real[:, :: self.strides[0] * self.strides[1]]
