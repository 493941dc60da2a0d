"""Settings that every net has. A net's own class adds to them; `--set`, `nets NAME` and `config.json` follow it."""

from collections.abc import Iterable, Mapping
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

FEW_PAIRS = 10_000
Share = Annotated[float, Field(ge=0, lt=1)]
OF_TRAINING_ALONE = {"optimizer", "learning_rate", "warm_up", "weight_decay", "batch_size", "patience", "averaging"}
"""The settings that leave a net's shape and its reading of texts as they are."""
OF_TRAINING_ALONE |= {"negatives", "ranking_loss", "mined", "transitive", "lanes", "bf16", "min_count", "tune_vectors"}
OF_TRAINING_ALONE |= {"dropout", "token_dropout", "adversarial", "clip", "float32", "decay", "epoch_size"}
OF_TRAINING_ALONE |= {"frozen", "head_learning_rate"}


def assignments(texts: Iterable[str]) -> dict[str, object]:
    """Settings written as KEY=VALUE."""
    found: dict[str, object] = {}
    for text in texts:
        key, equals, found[key] = text.partition("=")
        if not equals:
            raise InputError(f"the setting {quote(text)} has no value; write it as KEY=VALUE")
    return found


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    optimizer: Literal["adamw", "sgd"] = "adamw"
    """adamw or sgd"""
    learning_rate: PositiveFloat = 1e-3
    """step size"""
    warm_up: PositiveInt = 30
    """steps over which the step size rises from zero; 1 starts at full size"""
    decay: bool = False
    """let the step size fall to zero at the end of the last epoch"""
    epoch_size: NonNegativeInt = 0
    """most pairs in an epoch, drawn afresh each time; 0 takes all"""
    clip: NonNegativeFloat = 5.0
    """longest gradient of a step, without that of the vectors; 0 leaves it as it is"""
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
    ranking_loss: Literal["hinge", "softmax"] = "hinge"
    """hinge on each negative, or softmax over a match and its negatives"""
    transitive: Annotated[float, Field(ge=0, le=1)] = 0.0
    """share of a paraphrase pair's texts that give way, in each epoch, to one that a chain of matches joins them to"""
    mined: NonNegativeInt = 20_000
    """further pairs that a --teacher scores"""
    lanes: PositiveInt = 4
    """most threads that each take part of a batch; further cores help inside them"""
    bf16: bool = True
    """train in bfloat16 where the hardware has it"""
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
    def of_saved(cls, values: Mapping[str, object], *, symmetric: bool) -> Self:
        """A saved model's settings. A net that has gained a setting fills in here what older folders did without it."""
        return cls.parse(values)

    def suited_to(self, pairs: int, *, pretrained: bool) -> Self:
        """These settings, with those that the user left alone adapted to the pairs in an epoch and to the start."""
        return self._unless_set(self.adapted(pairs, pretrained=pretrained))

    def with_time_to_spare(self, pairs: int) -> Self:
        """For a net that saves time on so many pairs at some cost in accuracy: the slower way."""
        return self

    def _unless_set(self, values: Mapping[str, object]) -> Self:
        """All of the settings of a model that is trained further count as set."""
        return self.model_copy(update={key: values[key] for key in values.keys() - self.model_fields_set})

    def adapted(self, pairs: int, *, pretrained: bool) -> dict[str, object]:
        return {}

    def suited_to_classes(self, classes: int) -> Self:
        """For a net whose size grows with the number of classes."""
        return self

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
    rescale_vectors: bool = True
    """centre the starting vectors and bring them to one scale; false takes them as they are"""
    positions: Literal["characters", "words"] = "characters"
    """what one position of a Chinese text is: characters or words"""
    tune_vectors: bool = True
    """let training change the vectors"""
    spare_words: NonNegativeInt = 50_000
    """words kept from the top of --vectors or --pretrained although training never saw them"""
    hidden: PositiveInt = 200
    """width of the final hidden layer"""
    adversarial: NonNegativeFloat = 0.0
    """also train on each pair with its tuned vectors pushed this far in the worst direction; doubles the time"""
    token_dropout: Share = 0.15
    """share of positions whose word vector, and separately whose character vector, is dropped in training"""
    dropout: Share = 0.2
    """share of units dropped in training"""

    def adapted(self, pairs: int, *, pretrained: bool) -> dict[str, object]:
        """A pretrained table is worth more width, and a small file would only spoil it."""
        return {"word_dim": 192, "tune_vectors": self.tune_vectors and pairs > FEW_PAIRS} if pretrained else {}
