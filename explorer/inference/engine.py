"""A network with its tokenizer: from a user's input to a trace, or from many inputs to their outputs."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch

from explorer.data.collector import no_garbage_collection
from explorer.data.processor import Processor, Source, quoted
from explorer.decoding import DECODERS
from explorer.decoding.ctc import Ctc
from explorer.decoding.decoder import Decoder
from explorer.decoding.greedy import Greedy
from explorer.inference.batches import Sources, batches, decode_together, side_by_side
from explorer.inference.options import TEXT_OPTIONS, make_decoder
from explorer.inference.recorders import recorder_for
from explorer.inference.replay import Head, Replay, encode, switch_off
from explorer.inference.runner import Runner
from explorer.inference.session import Session
from explorer.inference.speedups.draft import drafter_of
from explorer.inference.speedups.likeliest import Likeliest, only_compares
from explorer.inference.threads import FEW, at_most
from explorer.inference.trace import Output, Slot, Trace
from explorer.messages import ExplorerError, Message
from explorer.model.cache import Cache, Memory
from explorer.model.modes import Mode
from explorer.model.probe import Patch, Probe
from explorer.model.transformer import Transformer
from explorer.own_code.decoder import Bounds, name_beside, own_decoder
from explorer.own_code.function import OwnFunction
from explorer.own_code.parts import Parts, parts_of, with_parts
from explorer.settings import Checked, Setting, between

SMALL = 10_000_000  # weights


@dataclass(frozen=True)
class TrainingRange(Checked):
    """What a model met in training."""

    slope: float = between(0, 10**4, default=1.0)  # nearly all targets have at most `slope * source + margin` tokens
    margin: float = between(-(10**6), 10**6, default=0.0)
    shortest_source: int = between(0, 10**6, default=10**6)
    longest_source: int = between(0, 10**6, default=0)
    nat: bool = True  # it learned to fill in blanks

    def slots(self, source: int) -> int:
        """A canvas with room for the output, END and a little more."""
        return max(math.ceil(self.slope * source + self.margin), 1) + 3

    def stretched(self, source: int) -> int:
        """CTC needs an empty slot between two tokens that are alike."""
        return 2 * self.slots(source)


def overruled(slots: Sequence[Slot]) -> list[Message]:
    rules = [slot.rule for slot in slots if slot.rule]
    return [Message("note.ruled", {"rules": ", ".join(dict.fromkeys(rules))})] if rules else []


@dataclass(frozen=True)
class Engine:
    network: Transformer
    processor: Processor
    training_range: TrainingRange
    aligned: tuple[Head, ...] = ()  # heads that its makers found to follow the source
    trained_with: tuple[str, ...] = ()  # the parts that were the user's own in training
    own_decoders: Mapping[str, type[Decoder]] = field(default_factory=dict)

    def using(self, parts: Parts) -> "Engine":
        return replace(self, network=with_parts(self.network, parts))

    def offering(self, functions: Iterable[OwnFunction]) -> "Engine":
        """With these functions as further decoders, in this order."""
        decoders: dict[str, type[Decoder]] = {}
        for own in functions:
            name = name_beside(own.name, [*DECODERS, *decoders])
            decoders[name] = own_decoder(own, name)
        return replace(self, own_decoders=decoders)

    @property
    def small(self) -> bool:
        """Its operations on one input are too short to gain from a GPU, or from many threads."""
        return self.network.config.size() < SMALL

    def on_few_threads(self) -> AbstractContextManager[None]:
        """Keeps a small model's work on one input to a few threads."""
        return at_most(FEW) if self.small else nullcontext()

    def move(self, device: torch.device, insisted: bool) -> None:
        """A small model stays on the CPU, unless the user has named the device."""
        self.network.to(device if insisted or not self.small else "cpu")

    @cached_property
    def bounds(self) -> Bounds:
        """A model has a vector only for the modes that existed when it was made."""
        learned = set(list(Mode)[: len(self.network.modes)]) if self.training_range.nat else {Mode.AR}
        return Bounds(len(self.processor.tokenizer), self.processor.max_length, learned)

    @cached_property
    def decoder_classes(self) -> dict[str, type[Decoder]]:
        """Those whose modes it has learned."""
        known = DECODERS | dict(self.own_decoders)
        return {name: kind for name, kind in known.items() if all(mode in self.bounds.modes for mode in kind.modes)}

    @property
    def decoders(self) -> list[str]:
        return list(self.decoder_classes)

    @property
    def basic_decoders(self) -> list[str]:
        """The one AR and the one NAT decoder by which training is followed."""
        return [name for name in ("greedy", "nat-length") if name in self.decoders]

    def prompted(self, options: Mapping[str, Any]) -> "Engine":
        """With those of the options that choose the model's own prompt, such as a language. Read sources after this."""
        prompts = self.processor.tokenizer.prompts()
        chosen = {option: options[option] for option in prompts.keys() & options.keys()}
        for option, value in chosen.items():
            Setting(option, str, None, False, tuple(prompts[option])).check(value)
        return replace(self, processor=self.processor.prompted(**chosen)) if chosen else self

    def configure(self, name: str, encoded: Replay | None, **options: Any) -> tuple["Engine", Decoder]:
        """Sorts options into the model's own and the decoder's."""
        engine, prompts = self.prompted(options), self.processor.tokenizer.prompts()
        options = {option: value for option, value in options.items() if option not in prompts}
        texts = [option for option in TEXT_OPTIONS if options.get(option) and isinstance(options[option], str)]
        if texts and engine.processor.tokenizer.prompt_length:
            if encoded is None:
                raise ExplorerError("error.prefix_in_batch")
            prompt = engine.prompt(encoded)
            options |= {option: [*prompt, options[option]] for option in texts}
        return engine, engine.decoder(name, **options)

    def decode(self, encoded: Replay, name: str, options: dict[str, Any], unchanged: Collection[int] = ()) -> Trace:
        engine, decoder = self.configure(name, encoded, **options)
        if isinstance(options.get("prefix"), str):  # the model's own prompt has been put before it
            unchanged = [*unchanged, *range(self.processor.tokenizer.prompt_length)]
        return engine.trace(encoded, decoder, unchanged)

    @torch.inference_mode()
    def prompt(self, encoded: Replay) -> list[int]:
        """The tokens that it writes before the text."""
        greedy = self.decoder("greedy")
        session = self.session(self.runner(encoded.memory, encoded.patches), greedy, encoded.source)
        session.limit = self.processor.tokenizer.prompt_length
        return greedy.decode(session)

    def decoder(self, name: str, **options: Any) -> Decoder:
        """Options that hold tokens may be given as text."""
        if name not in self.decoder_classes:
            key = "error.ar_only" if name in DECODERS else "error.decoder_unknown"
            key = "error.no_ctc" if name == Ctc.name and self.training_range.nat else key
            raise ExplorerError(key, name=name, known=", ".join(self.decoders))
        return make_decoder(self.decoder_classes[name], self.processor, options)

    def runner(self, memory: Memory, patches: dict[str, Patch], only_likeliest: bool = False) -> Runner:
        return Runner(self.network, self.processor.tokenizer, memory, Probe(patches=patches), only_likeliest)

    def needs_only_likeliest(self, decoder: Decoder) -> bool:
        return only_compares(decoder) and not self.processor.tokenizer.rules

    def session(self, runner: Runner, decoder: Decoder, source: Source, row: int = 0, index: int = 0) -> Session:
        tokenizer, longest = self.processor.tokenizer, self.processor.max_length
        slots, prefix = self.training_range.slots(source.filled), getattr(decoder, "prefix", ())
        limit = 2 * slots + len(prefix) + len(getattr(decoder, "reference", ()))
        rules = None if hasattr(decoder, "reference") else tokenizer.rules  # one that reads an answer chooses nothing
        if rules:  # a `max_length` that only repeats what the model has room for would let it ramble for minutes
            own = max(rules.max_length - 1, len(prefix) + 1) if rules.max_length else longest
            limit = own if 0 < rules.max_length < longest else min(limit + rules.min_length, own)
        return Session(
            ask=lambda question: runner.answer([question])[0],
            ask_lengths=lambda: runner.lengths,
            row=row,
            index=index,
            begin=tokenizer.begin,
            end=tokenizer.end,
            canvas=min(slots, longest),
            stretched=min(self.training_range.stretched(source.filled), longest),
            limit=min(limit, longest),
            bounds=self.bounds,
            prefix=prefix,
            rules=rules,
            ask_normalisers=lambda: runner.normalisers.get(row),
            as_answer=Likeliest if runner.only_likeliest else torch.from_numpy,
        )

    def encode(self, source: Source, off: Iterable[Head] = (), patch: Any = None) -> Replay:
        return Replay(self.network, source, off, self.aligned, patch)

    @no_garbage_collection()
    @torch.inference_mode()
    def trace(self, encoded: Replay, decoder: Decoder, unchanged: Collection[int] = ()) -> Trace:
        """`unchanged` are the positions in the decoder's prefix that the user did not choose."""
        source, tokenizer, runner = (
            encoded.source,
            self.processor.tokenizer,
            self.runner(encoded.memory, encoded.patches),
        )
        self.draft(encoded, decoder, runner)
        session = self.session(runner, decoder, source)
        session.recorder = recorder_for(decoder, tokenizer.end, unchanged)
        output = session.decode_with(decoder)
        fills = any(step.mode is Mode.EXACT for step in session.recorder.passes)
        lengths = tuple(session.lengths().exp().tolist()) if fills else ()
        step, place = output.winner
        text = (
            session.recorder.passes[step].hypotheses[place].slots[tokenizer.prompt_length :]
            if session.rules and session.passes
            else ()
        )
        notes = (*self.notes(source, output), *overruled(text))
        return Trace(source, decoder, tuple(session.recorder.passes), output, lengths, notes, tokenizer, encoded)

    def draft(self, encoded: Replay, decoder: Decoder, runner: Runner) -> None:
        """For speed alone; see `speedups/draft.py`. The pass that checks the draft also gives its attention."""
        plain = type(decoder) is Greedy and runner.trusts_masks and not encoded.patches
        if plain and (drafter := drafter_of(self.network)):
            drafting = replace(
                runner, network=drafter, cache=Cache(), only_likeliest=self.needs_only_likeliest(decoder)
            )
            session = self.session(drafting, decoder, encoded.source)
            read, probe = (session.begin, *decoder.decode(session))[: session.limit], Probe(("weights",))
            runner.foresee(read, probe)
            encoded.last = (read, Mode.AR), {kind: encoded.stack(kind, probe.seen) for kind in ("decoder", "cross")}

    @no_garbage_collection()
    def predict(
        self, sources: Sequence[Source], decoder: Decoder, first: int = 0, off: Iterable[Head] = ()
    ) -> list[Output]:
        """Records nothing. `first` is the place of the first source among a caller's inputs."""
        patches = switch_off(off, self.network.config)

        @torch.inference_mode()
        def decode(batch: Sources) -> dict[int, Output]:
            memory = encode(self.network, list(batch.values()), Probe(patches=patches))
            runner = self.runner(memory, patches, self.needs_only_likeliest(decoder))
            sessions = [self.session(runner, decoder, batch[index], row, index) for row, index in enumerate(batch)]
            return dict(zip(batch, decode_together(decoder, sessions, runner), strict=True))

        each = side_by_side if self.small and self.network.embedding.table.is_cpu else map
        with self.on_few_threads() if len(sources) == 1 else nullcontext():
            done = each(decode, list(batches(sources, first, decoder.breadth, pads=not parts_of(self.network))))
        outputs = {index: output for batch in done for index, output in batch.items()}
        return [outputs[index] for index in sorted(outputs)]

    def notes(self, source: Source, output: Output) -> list[Message]:
        """Reasons not to trust an output."""
        found, seen = [], self.training_range
        if source.tokens and source.tokens.unknown:
            found.append(Message("note.unknown", {"unknown": quoted(source.tokens.unknown)}))
        if source.clip and len(source) > seen.longest_source > 0:
            found.append(Message("note.long_clip"))
        elif source.tokens and seen.longest_source and not seen.shortest_source <= len(source) <= seen.longest_source:
            lengths = {"count": len(source) - 1, "low": seen.shortest_source - 1, "high": seen.longest_source - 1}
            found.append(Message("note.outside_range", lengths))
        if lacking := [name for name in self.trained_with if name not in parts_of(self.network)]:
            found.append(Message("note.trained_with", {"names": ", ".join(lacking)}))
        if output.cut_off:
            found.append(Message("note.cut_off", {"count": len(output.tokens)}))
        return found
