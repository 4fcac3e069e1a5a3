"""Facebook's BART: the paper's model with learned positions, GELU, and a norm after the embeddings."""

from explorer.data.pretrained_tokenizers import Bytes
from explorer.data.processor import Processor
from explorer.model.config import ModelConfig
from explorer.storage.pretrained.family import FAIRSEQ_NAMES, Family, fairseq_fits, fairseq_shape
from explorer.storage.pretrained.files import CONFIG, Config, Files, read_byte_pairs, read_json
from explorer.storage.pretrained.generation import common_fields

NAMES = [
    *FAIRSEQ_NAMES,
    (r"^source_norm", "model.encoder.layernorm_embedding"),
    (r"^target_norm", "model.decoder.layernorm_embedding"),
]
GAPS = ("The children stayed at <mask> because the bridge was closed.", "My sister <mask> her book on the train.")
ARTICLE = (
    "The river rose all night after three days of rain, and by morning the old bridge in the town centre was closed. "
    "Schools on both banks told the children to stay at home. The mayor said that nobody had been hurt, but that "
    "forty houses were without power. Engineers will inspect the bridge on Friday, when the water is expected to fall."
)


def shape(config: Config) -> ModelConfig:
    return fairseq_shape(config, "max_position_embeddings", norm="after", positions="learned", embedding_norm=True)


def processor(files: Files, model: ModelConfig) -> Processor:
    inner = read_byte_pairs(files)
    tokenizer = Bytes(inner, source_prompt=(int(inner.token_to_id("<s>")),), **common_fields(files, model.max_length))
    return Processor(tokenizer, model.max_length)


def examples(files: Files) -> tuple[str, ...]:
    """As pretrained, it fills gaps. Most of those that were trained further summarise."""
    return GAPS if read_json(files, CONFIG).get("architectures") == ["BartModel"] else (ARTICLE,)


FAMILY = Family(
    "bart",
    lambda config: fairseq_fits(config, "bart"),
    shape,
    processor,
    NAMES,
    unused_rows={"source_positions.table": 2, "target_positions.table": 2},
    examples=examples,
)
