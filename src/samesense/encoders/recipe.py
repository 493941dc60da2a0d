"""What sentence-transformers does around a model's transformer, read from the model's own files."""

from dataclasses import dataclass, field
from typing import Any

from samesense.encoders.hub import Pretrained
from samesense.export.bert import Head

_POOLINGS: dict[str, Head] = {"mean": "mean", "mean_tokens": "mean", "cls": "first", "cls_token": "first"}
_PROMPT_NAMES = {"query": ["query"], "document": ["document", "passage", "corpus"], "default": []}


@dataclass(frozen=True)
class Recipe:
    """The defaults are for a plain transformer, which has none of these files."""

    head: Head = "mean"
    most_tokens: int | None = None
    lower_case: bool = False
    prompts: dict[str, str] = field(default_factory=dict)
    dimensions: int | None = None


def read_recipe(pretrained: Pretrained) -> Recipe:
    modules = pretrained.settings("modules.json")
    if not modules and not (pretrained.folder / "1_Pooling").is_dir():
        return Recipe()
    paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules} or {"Pooling": "1_Pooling"}
    for kind in paths.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise pretrained.unusable(f"it has a {kind} module, which samesense does not run")
    pooling = pretrained.settings(f"{paths['Pooling']}/config.json")
    transformer = pretrained.settings("sentence_bert_config.json")
    whole = pretrained.settings("config_sentence_transformers.json")
    prompts = _prompts(whole)
    if prompts and not pooling.get("include_prompt", True):
        raise pretrained.unusable("it leaves its prompt out of the pooling, which samesense does not do")
    return Recipe(
        head=_head(pretrained, pooling),
        most_tokens=transformer.get("max_seq_length"),
        lower_case=bool(transformer.get("do_lower_case")),
        prompts=prompts,
        dimensions=whole.get("truncate_dim"),
    )


def _head(pretrained: Pretrained, pooling: dict[str, Any]) -> Head:
    modes = [key.removeprefix("pooling_mode_") for key in pooling if key.startswith("pooling_mode_") and pooling[key]]
    named = pooling.get("pooling_mode")
    if named:
        modes = [named] if isinstance(named, str) else named
    if not pooling:
        raise pretrained.unusable("it lacks the file that says how it pools")
    if len(modes) != 1 or modes[0] not in _POOLINGS:
        raise pretrained.unusable("it pools by neither the mean nor the first token")
    return _POOLINGS[modes[0]]


def _prompts(settings: dict[str, Any]) -> dict[str, str]:
    """By role. A role without a prompt of its own gets the default one."""
    given = settings.get("prompts") or {}
    prompts = {}
    for role, names in _PROMPT_NAMES.items():
        candidates = [given[name] for name in (*names, settings.get("default_prompt_name")) if given.get(name)]
        if candidates:
            prompts[role] = candidates[0]
    return prompts
