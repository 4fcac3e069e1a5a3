import numpy as np
import pytest

from explorer.data.audio import AudioConfig, power_spectrum, to_mel
from tests.helpers import spoken, write_audio

SAID = "three one four"


@pytest.mark.parametrize(
    ("name", "codec", "rate", "stereo", "gain"),
    [
        ("a.wav", "pcm_s16le", 8000, False, 1),
        ("a.wav", "pcm_s24le", 44_100, True, 1),
        ("a.wav", "pcm_f32le", 48_000, False, 0.0005),
        ("a.wav", "pcm_s16le", 48_000, False, 0.01),
        ("a.flac", "flac", 44_100, True, 1),
        ("a.mp3", "mp3", 44_100, False, 1),
        ("a.ogg", "libopus", 48_000, True, 1),
        ("a.m4a", "aac", 44_100, False, 1),
        ("a.webm", "libopus", 48_000, False, 1),
    ],
)
def test_every_way_to_save_a_clip_gives_the_same_transcript(load, tmp_path, name, codec, rate, stereo, gain):
    assert (
        load("speech").decode(write_audio(tmp_path / name, gain * spoken(rate=rate), rate, codec, stereo)).text == SAID
    )


@pytest.mark.parametrize("click", [False, True])
def test_room_noise_around_the_words_changes_nothing_and_stays_on_the_time_axis(load, tmp_path, click):
    samples = np.concatenate([np.zeros(3 * 8000), spoken(), np.zeros(4 * 8000)])
    samples += np.random.default_rng(0).normal(0, 0.005, len(samples)) + 0.02
    samples[-2000:-1960] += click * np.random.default_rng(1).normal(0, 0.3, 40)  # the mouse, on Stop
    trace = load("speech").decode(write_audio(tmp_path / "a.wav", samples, 8000))
    edges = trace.source.clip.edges
    assert trace.text == SAID and not trace.notes
    assert len(edges) - 1 == trace.attention("cross").shape[-1]
    assert edges[0] == pytest.approx(3, abs=0.3)
    assert edges[-1] == pytest.approx((len(samples) - 2000 if click else 3 * 8000 + len(spoken())) / 8000, abs=0.3)


def test_a_tone_lands_in_the_band_and_the_frame_where_it_belongs():
    config, seconds = AudioConfig(), np.arange(8000) / 8000
    tone = (np.sin(2 * np.pi * 1000 * seconds) * (abs(seconds - 0.6) < 0.02)).astype(np.float32)
    frame, band = np.unravel_index(int(to_mel(power_spectrum(tone, config), config).argmax()), (101, 40))
    low, high, tone_mel = (1127 * np.log(1 + hertz / 700) for hertz in (100, 3680, 1000))
    assert abs(frame - 60) <= 1 and band == round((tone_mel - low) / (high - low) * 41) - 1


def test_what_is_not_speech_gets_a_message(load, tmp_path, refused):
    def decode(samples):
        return load("speech").decode(write_audio(tmp_path / "a.wav", samples, 8000))

    refused("audio_silent", decode, np.zeros(16_000))
    refused("audio_silent", decode, np.random.default_rng(0).normal(0, 0.01, 16_000))
    refused("audio_short", decode, np.ones(8))
    assert "30 seconds" in refused("audio_long", decode, np.tile(spoken(), 30))
    refused("no_file", load("speech").decode, tmp_path / "missing.wav")
    real = write_audio(tmp_path / "real.wav", spoken(), 8000)
    for content in ("just text", f"ffconcat version 1.0\nfile {real.name}\n", ""):
        (tmp_path / "text.wav").write_text(content)
        refused("audio_unreadable", load("speech").decode, tmp_path / "text.wav")


def test_a_clip_of_exactly_the_longest_length_is_taken_from_a_format_that_pads_it(load, tmp_path, refused):
    for seconds, name in [(30, "a.m4a"), (31, "b.m4a")]:
        write_audio(tmp_path / name, np.resize(spoken("314", 44_100), seconds * 44_100), 44_100, "aac")
    assert load("speech").decode(tmp_path / "a.m4a").source.clip.seconds == 30
    refused("audio_long", load("speech").decode, tmp_path / "b.m4a")
