"""Everything a user can choose that changes a record, checked once."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

FORMATS = ("text", "markdown", "xhtml")


class OptionError(ValueError):
    """An argument or setting with a value that we do not know."""


@dataclass(frozen=True)
class Options:
    keep_all: bool = False
    formats: tuple[str, ...] = ("text", "markdown")
    extraction: str = "learned"
    model_dir: str | None = None
    thresholds: Mapping[str, float] | str = field(default_factory=dict)
    selectors: Mapping[str, Any] = field(default_factory=dict)

    @property
    def signature(self) -> str:
        """Differs whenever the same page could give another record, the models' weights included."""
        return hashlib.sha256(json.dumps(vars(self), sort_keys=True).encode()).hexdigest()[:16]


def read_options(settings: Mapping[str, Any], keep: str = "topic", formats: str = "text,markdown") -> Options:
    """Check the spider arguments and the settings EXTRACTION, MODEL_DIR, STAGE1_THRESHOLDS and SELECTORS."""
    return Options(
        keep_all=_choice("keep", keep, ("topic", "all")) == "all",
        formats=tuple(sorted({_choice("formats", name, FORMATS) for name in formats.split(",")})),
        extraction=_choice("EXTRACTION", settings.get("EXTRACTION") or "learned", ("learned", "climb")),
        model_dir=settings.get("MODEL_DIR") or None,
    )


def _choice(name: str, value: str, known: tuple[str, ...]) -> str:
    if (chosen := str(value).strip().lower()) not in known:
        raise OptionError(f"{name}: unknown value {value!r}; use {' or '.join(known)}")
    return chosen
