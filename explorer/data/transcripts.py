"""Which sound file says what, in the layouts of AudioFolder, Common Voice, LJSpeech and LibriSpeech."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from explorer.data.columns import find_column, question
from explorer.data.files import files_in
from explorer.data.names import Part, part_named, plain, words
from explorer.data.pairs import Pair, Reading, Skipped, pairs_in
from explorer.data.separated import Rows, split_plainly
from explorer.data.tables import SUFFIXES, Table, parse_table, read_table, read_text, suffix_of
from explorer.data.text import composed
from explorer.messages import Message
from explorer.options import Layout

SOUND = re.compile(r"\.(wav|w64|flac|mp3|ogg|oga|opus|m4a|mp4|webm|mka|aac|aiff?|caf)$", re.IGNORECASE)
FILE_NAMES = words("file_name filename path file audio audio_path audio_filepath file_path wav wav_filename 文件名")
TRANSCRIPT_NAMES = "transcription transcript sentence text normalized utterance words phrase caption 文本 转写".split()
NO_TRANSCRIPT = re.compile(r"speaker|duration|length|seconds|gender|age|(.* )?id")
COMMON_VOICE = ("validated.tsv", "train.tsv", "dev.tsv", "test.tsv")
# Windows writes a zip's names in the computer's own code page and does not say which. The transcripts tell.
CODE_PAGES = "gbk big5 cp932 cp949 cp850 cp852 cp857 cp866 cp737 cp862 cp720 cp874 cp775 cp1258".split()


@dataclass(frozen=True)
class Utterance:
    name: str  # its path within the folder
    path: Path
    row: Pair  # the file as the transcripts name it, and what is said
    part: Part


@dataclass
class Transcripts:
    utterances: list[Utterance] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


def folded(name: str) -> str:
    return composed(name).casefold().replace("\\", "/")


def spellings(name: str) -> set[str]:
    found = {name}
    for page in [] if name.isascii() else CODE_PAGES:
        with suppress(UnicodeError):  # unpacking took every byte 0x5C for a backslash, even half a character
            found.add(name.replace("/", "\\").encode("cp437").decode(page))
    return set(map(folded, found))


@dataclass
class Folder:
    """Finds the files that transcripts name. Only files inside the folder are found, whatever is named."""

    files: dict[str, Path]

    @cached_property
    def endings(self) -> dict[str, list[str]]:
        """`clips/a.wav` can also be named `a.wav`, `clips/a` or `a`."""
        found: dict[str, list[str]] = {}
        for name in filter(SOUND.search, self.files):
            paths = [spelling.split("/") for spelling in spellings(name)]
            ends = {"/".join(path[start:]) for path in paths for start in range(len(path))}
            for ending in ends | {SOUND.sub("", end) for end in ends}:
                found.setdefault(ending, []).append(name)
        return found

    def find(self, named: str, table: str) -> str | None:
        folder, path = PurePosixPath(table).parent, PurePosixPath(named.replace("\\", "/"))
        if (exact := (folder / path).as_posix()) in self.files:
            return exact
        # A path on the computer where the table was made ends with the path within the folder.
        absolute = path.is_absolute() or ":" in named[:2]
        for start in range(len(path.parts) if absolute else 1):
            found = self.endings.get(folded("/".join(path.parts[start:])), [])
            below = [name for name in found if PurePosixPath(name).is_relative_to(folder)]
            beside = [name for name in below if name.count("/") == exact.count("/")]
            if len(candidates := beside or below) == 1:
                return candidates[0]
        return None


def choose_columns(names: list[str], rows: list[list[str]], layout: Layout) -> tuple[int, int]:
    """The file's and the transcript's. Unless it is clear which holds the transcript, the user is asked."""
    keys, first = [plain(name) for name in names], rows[0]
    file = find_column(layout.source_column, names)
    if file is None:
        by_cell = [index for index, cell in enumerate(first[: len(names)]) if SOUND.search(cell.strip())]
        file = [*by_cell, *(index for index, key in enumerate(keys) if key in FILE_NAMES), 0][0]
    if (asked := find_column(layout.target_column, names)) is not None:
        return file, asked
    others = [at for at in range(len(names)) if at != file and any(at < len(row) and row[at].strip() for row in rows)]
    for usual in TRANSCRIPT_NAMES:
        if found := [index for index in others if keys[index] == usual]:
            return file, found[0]
    if len(others) == 1 and not NO_TRANSCRIPT.fullmatch(keys[others[0]]):
        return file, others[0]
    raise question("error.which_transcript", names, rows)


def find_tables(files: dict[str, Path]) -> list[str]:
    def named(pattern: str) -> list[str]:
        return [name for name, path in files.items() if re.fullmatch(pattern, path.name.lower())]

    metadata = [name for name in named(r"metadata\..*") if suffix_of(name) in (*SUFFIXES, ".txt")]
    voice = [name for table in COMMON_VOICE for name in named(re.escape(table))]
    usual = metadata or voice or named(r".*\.trans\.txt")
    return usual or [name for name in files if suffix_of(name) in SUFFIXES] or named(r"transcript.*\.txt")


def read_transcript_table(path: Path, name: str, layout: Layout) -> Table:
    if suffix_of(name) not in (".csv", ".txt") or layout.separator != "auto":
        return read_table(path, layout, name)
    text = read_text(path, layout, name)
    if name.endswith(".trans.txt"):  # LibriSpeech: the id, a space, the words
        rows: Rows = [(line, row.split(maxsplit=1)) for line, row in enumerate(text.lines(), start=1)]
        return Table(name, rows, ["id", "text"], text.encoding)
    if not re.match(r"[\w./\\ -]+\|", text.content):
        return parse_table(text, layout, name)
    rows = split_plainly(text.content, "|")
    alike = [len(cells) == 3 and share_words(*cells[1:]) for _, cells in rows[:50] if cells and any(cells)]
    if 2 * sum(alike) > len(alike) and plain(text.content.partition("|")[0]) not in FILE_NAMES | {"id"}:
        # LJSpeech: the id, the text, and the text with any numbers spelled out. Quotation marks are plain text.
        return Table(name, rows, ["id", "original", "normalized"], text.encoding)
    return parse_table(text, replace(layout, separator="bar"), name)


def share_words(first: str, second: str) -> bool:
    return bool(set(first.casefold().split()) & set(second.casefold().split()))


def beside_each_sound(files: dict[str, Path], layout: Layout) -> Iterator[Table]:
    """`a.txt` holds what `a.wav` says."""
    texts = {name: files.get(SOUND.sub(".txt", name)) for name in filter(SOUND.search, files)}
    said = [[name, read_text(path, layout, path.name).content] for name, path in texts.items() if path]
    if said:
        yield Table("*.txt", list(enumerate(said, start=1)), ["file", "text"])


def read_transcripts(root: Path, layout: Layout, only: str = "") -> Transcripts:
    """`only` names the one table to read. A clip that several tables name is taken once."""
    folder, found = Folder(files_in(root)), Transcripts()
    names = [only] if only else find_tables(folder.files)
    tables = (read_transcript_table(root / name, name, layout) for name in names)
    utterances: dict[str, Utterance] = {}
    for table in tables if names else beside_each_sound(folder.files, layout):
        if len(names) > 1 and sum(bool(cells and any(cells)) for _, cells in table.rows) < 2 and not table.columns:
            continue  # a part that has only its header
        pairs, skipped, reading = pairs_in(table, layout, choose_columns, FILE_NAMES)
        found.skipped += skipped
        found.readings.append(reading)
        for row in pairs:
            if name := folder.find(row.source, table.name):
                folders = part_named(str(PurePosixPath(name).parent))
                part = part_named(PurePosixPath(table.name).name) or folders or part_named(table.name)
                utterances[name] = Utterance(name, folder.files[name], row, part)
            else:
                missing = Message("error.no_file", {"name": row.source})
                found.skipped.append(Skipped(row.line, missing, row.source, table.name))
    found.utterances = list(utterances.values())
    return found
