"""Settings that every net has. A net's own class adds to them; `--set`, `nets NAME` and `config.json` follow it."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from samesense.errors import InputError, listing, quote
from samesense.text.segmenter import DROPPED

Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    optimizer: Literal["adamw", "sgd"] = "adamw"
    """adamw or sgd"""
    learning_rate: PositiveFloat = 1e-3
    """step size"""
    weight_decay: NonNegativeFloat = 0.01
    """decay of weight matrices; vectors and biases have none"""
    batch_size: PositiveInt = 128
    """most pairs in a step; small files get smaller batches"""
    patience: PositiveInt = 2
    """epochs without a better dev figure before training stops; short epochs get more"""
    averaging: NonNegativeFloat = 1.0
    """epochs over which the kept weights are a moving average; 0 keeps them as trained"""
    negatives: PositiveInt = 4
    """negatives drawn for each matching pair in each epoch, when ranking"""
    lanes: PositiveInt = 4
    """most threads that each take part of a batch; further cores help inside them"""
    bf16: bool = True
    """train in bfloat16 where the processor has it"""
    dropped: str = DROPPED
    """punctuation and particles left out of every text"""
    min_count: PositiveInt = 2
    """texts that a word must occur in to get a vector of its own"""

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        if unknown := [key for key in values if key not in cls.model_fields]:
            known = listing(cls.model_fields, most=100)
            raise InputError(f"this net has no setting {quote(unknown[0])}; its settings are {known}")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"setting {first['loc'][0]}={first['input']}: {first['msg'].lower()}") from None

    @classmethod
    def describe(cls) -> list[tuple[str, object, str]]:
        """Each setting's name, default and meaning, the net's own first."""
        meanings: dict[str, str] = {}
        for parent in reversed(cls.__mro__):
            fields = getattr(parent, "model_fields", {})
            meanings = {name: field.description for name, field in fields.items() if name not in meanings} | meanings
        return [(name, cls.model_fields[name].default, meaning) for name, meaning in meanings.items()]


class VectorSettings(Settings):
    """For nets that start from word and character vectors."""

    word_dim: PositiveInt = 100
    """width of a word's vector; a --vectors file sets its own"""
    character_dim: NonNegativeInt = 100
    """width of a character's vector; 0 uses words alone"""
    skip_gram: bool = True
    """start vectors by skip-gram on the training texts, not at random"""
    tune_vectors: bool = True
    """let training change the vectors"""
    spare_words: NonNegativeInt = 50_000
    """words kept from the top of a --vectors file although training never saw them"""
    hidden: PositiveInt = 200
    """width of the final hidden layer"""
    token_dropout: Share = 0.15
    """share of positions whose word vector, and separately whose character vector, is dropped in training"""
    dropout: Share = 0.2
    """share of units dropped in training"""
