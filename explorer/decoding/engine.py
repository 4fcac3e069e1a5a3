"""A network with its tokenizer: from a user's input to a trace, or from many inputs to their outputs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from explorer.data.codec import Codec, Source, quoted
from explorer.data.tokenizers import BLANK
from explorer.decoding import DECODERS
from explorer.decoding.batches import Batch, batches, side_by_side
from explorer.decoding.decoder import Decoder
from explorer.decoding.mask_predict import Edit
from explorer.decoding.reader import Reader, Row
from explorer.decoding.replay import Head, Replay, encode, switch_off
from explorer.decoding.trace import Output, Pass, Trace
from explorer.messages import ExplorerError, Message
from explorer.model.cache import Memory
from explorer.model.probe import NO_PROBE, Probe
from explorer.model.transformer import Transformer
from explorer.settings import Checked, Setting, between, refuse_unknown, settings_of

SMALL = 10_000_000  # weights


@dataclass(frozen=True)
class Experience(Checked):
    """What a model met in training."""

    slope: float = between(0, 10**4, default=1.0)  # nearly all targets have at most `slope * source + margin` tokens
    margin: float = between(-(10**6), 10**6, default=0.0)
    shortest_source: int = between(0, 10**6, default=10**6)
    longest_source: int = between(0, 10**6, default=0)
    nat: bool = True  # it learned to fill in blanks

    def slots(self, source: int) -> int:
        """A canvas with room for the output, END and a little more."""
        return max(math.ceil(self.slope * source + self.margin), 1) + 3


@dataclass(frozen=True)
class Engine:
    network: Transformer
    codec: Codec
    experience: Experience
    aligned: tuple[Head, ...] = ()  # heads that its makers found to follow the source

    @property
    def small(self) -> bool:
        """Several threads gain little on one input."""
        return self.network.config.size() < SMALL

    @property
    def decoders(self) -> list[str]:
        return [name for name, decoder in DECODERS.items() if self.experience.nat or not decoder.needs_nat]

    @property
    def basic_decoders(self) -> list[str]:
        """The one AR and the one NAT decoder by which training is followed."""
        return [name for name in ("greedy", "nat-length") if name in self.decoders]

    def configure(self, name: str, encoded: Replay | None, **options: Any) -> tuple["Engine", Decoder]:
        """Sorts options into the model's own prompt, such as a language, and the decoder's."""
        prompts = self.codec.tokenizer.prompts()
        chosen = {option: options.pop(option) for option in prompts.keys() & options.keys()}
        for option, value in chosen.items():
            Setting(option, str, None, False, tuple(prompts[option])).check(value)
        engine = replace(self, codec=replace(self.codec, tokenizer=self.codec.tokenizer.prompted(**chosen)))
        texts = [
            option for option in ("prefix", "reference") if options.get(option) and isinstance(options[option], str)
        ]
        if texts and engine.codec.tokenizer.opening:
            if encoded is None:
                raise ExplorerError("error.prefix_in_batch")
            opening = engine.opening(encoded)
            options |= {option: [*opening, options[option]] for option in texts}
        return engine, engine.decoder(name, **options)

    @torch.inference_mode()
    def opening(self, encoded: Replay) -> list[int]:
        greedy = self.decoder("greedy")
        reader = self.reader(encoded.memory, {0: encoded.source}, greedy)
        reader.rows = [replace(reader.rows[0], limit=self.codec.tokenizer.opening)]
        return greedy.run(reader, None)[0].tokens

    def decoder(self, name: str, **options: Any) -> Decoder:
        """Options that hold tokens may be given as text."""
        if name not in DECODERS:
            raise ExplorerError("error.decoder_unknown", name=name, known=", ".join(self.decoders))
        if name not in self.decoders:
            raise ExplorerError("error.ar_only", name=name, known=", ".join(self.decoders))
        refuse_unknown(options, list(settings_of(DECODERS[name])))
        for option in {"prefix", "reference"} & options.keys():
            options[option] = self.tokens(options[option])
        if "edits" in options:
            options["edits"] = tuple(self.edit(*edit) for edit in options["edits"])
        decoder = DECODERS[name](**options)
        for option in {"length", "slots"} & options.keys():
            replace(settings_of(type(decoder))[option], high=self.codec.max_length).check(options[option])
        return decoder

    def tokens(self, given: str | Iterable[int | str]) -> tuple[int, ...]:
        """From text, or from a list of token ids and texts."""
        tokens: list[int] = []
        for part in [given] if isinstance(given, str) else given:
            if isinstance(part, str):
                tokens += self.codec.split_target(part) if part.strip() else []
            elif isinstance(part, int) and 0 <= part < len(self.codec.tokenizer):
                tokens.append(part)
            else:
                raise ExplorerError("error.no_token", token=repr(part)[:40])
        if len(tokens) >= self.codec.max_length:
            raise ExplorerError("error.text_long", count=len(tokens), limit=self.codec.max_length - 1)
        return tuple(tokens)

    def edit(self, after: int, slot: int, token: int | str | None = None) -> Edit:
        tokens = (BLANK,) if token is None else self.tokens([token])
        if len(tokens) != 1:
            raise ExplorerError("error.one_token", text=token, count=len(tokens))
        return Edit(int(after), int(slot), tokens[0])

    def reader(
        self, memory: Memory, sources: Mapping[int, Source], decoder: Decoder, probe: Probe = NO_PROBE
    ) -> Reader:
        longest, given, rows = self.codec.max_length, len(getattr(decoder, "prefix", ())), []
        for index, source in sources.items():
            slots = self.experience.slots(source.filled)
            rows.append(Row(index, min(slots, longest), min(2 * slots + given, longest)))
        return Reader(self.network, self.codec.tokenizer, memory, rows, probe)

    def encode(self, source: Source, off: Iterable[Head] = ()) -> Replay:
        return Replay(self.network, source, off, self.aligned)

    @torch.inference_mode()
    def trace(self, encoded: Replay, decoder: Decoder) -> Trace:
        source, log = encoded.source, list[Pass]()
        reader = self.reader(encoded.memory, {0: source}, decoder, Probe(edits=encoded.edits))
        (output,) = decoder.run(reader, log)
        lengths = tuple(reader.lengths()[0].exp().tolist()) if decoder.asks_length else ()
        notes = tuple(self.notes(source, output))
        return Trace(source, decoder, tuple(log), output, lengths, notes, self.codec.tokenizer, encoded)

    def predict(
        self, sources: Sequence[Source], decoder: Decoder, first: int = 0, off: Iterable[Head] = ()
    ) -> list[Output]:
        """`first` is the place of the first source among a caller's inputs."""
        probe = Probe(edits=switch_off(off, self.network.config))

        @torch.inference_mode()
        def decode(batch: Batch) -> dict[int, Output]:
            reader = self.reader(encode(self.network, list(batch.values()), probe), batch, decoder, probe)
            reader.normalise = not decoder.takes_likeliest
            return dict(zip(batch, decoder.run(reader, None), strict=True))

        each = side_by_side if self.small and self.network.embedding.table.is_cpu else map
        done = each(decode, list(batches(sources, first)))
        outputs = {index: output for batch in done for index, output in batch.items()}
        return [outputs[index] for index in sorted(outputs)]

    def notes(self, source: Source, output: Output) -> list[Message]:
        """Reasons not to trust an output."""
        found, seen = [], self.experience
        if source.tokens and source.tokens.unknown:
            found.append(Message("note.unknown", {"unknown": quoted(source.tokens.unknown)}))
        if source.clip and len(source) > seen.longest_source > 0:
            found.append(Message("note.long_clip"))
        elif source.tokens and seen.longest_source and not seen.shortest_source <= len(source) <= seen.longest_source:
            lengths = {"count": len(source) - 1, "low": seen.shortest_source - 1, "high": seen.longest_source - 1}
            found.append(Message("note.outside_range", lengths))
        if output.cut_off:
            found.append(Message("note.cut_off", {"count": len(output.tokens)}))
        return found
