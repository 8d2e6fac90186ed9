"""Everything a user can choose that changes a record, checked once."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mainblock.models.errors import MainblockError
from mainblock.pipelines.pool.protocol import Limits

# The models and the selectors load NumPy, which a crawl's main process needs only to check a user's own.
if TYPE_CHECKING:
    from mainblock.pipelines.selectors import Selectors

FORMATS = ("text", "markdown", "xhtml")
TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class OptionError(MainblockError, ValueError):
    """An argument or setting with a value that we do not know."""


@dataclass(frozen=True)
class Options:
    keep_all: bool = False
    formats: tuple[str, ...] = ("markdown", "text")
    extraction: str = "learned"
    model_dir: str | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)
    selectors: Mapping[str, Selectors] = field(default_factory=dict)
    site_templates: bool = True

    @property
    def signature(self) -> str:
        """Differs whenever the same page could give another record: with other options, models or code."""
        chosen = asdict(self) | {"code": _code_digest()}
        if self.model_dir:
            from mainblock.models.weights import load_models

            chosen["model_dir"] = load_models(self.model_dir).digest
        return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:16]


def read_options(settings: Mapping[str, Any], keep: str = "topic", formats: str = "text,markdown") -> Options:
    """Check the spider arguments and the settings EXTRACTION, MODEL_DIR, STAGE1_THRESHOLDS, SELECTORS and so on."""
    model_dir = settings.get("MODEL_DIR")
    return Options(
        keep_all=choice("keep", keep, ("topic", "all")) == "all",
        formats=tuple(sorted({choice("formats", name, FORMATS) for name in formats.split(",")})),
        extraction=choice("EXTRACTION", settings.get("EXTRACTION") or "learned", ("learned", "climb")),
        model_dir=str(Path(model_dir).expanduser().absolute()) if model_dir else None,
        thresholds=_thresholds(settings.get("STAGE1_THRESHOLDS")),
        selectors=_selectors(settings.get("SELECTORS")),
        site_templates=flag("SITE_TEMPLATES", settings.get("SITE_TEMPLATES", True)),
    )


def read_limits(settings: Mapping[str, Any]) -> Limits:
    usual = Limits()
    return Limits(number(settings, "PAGE_SECONDS", usual.seconds), number(settings, "PAGE_MEGABYTES", usual.megabytes))


def flag(name: str, value: object) -> bool:
    if (truth := TRUTH.get(str(value).strip().lower())) is None:
        raise OptionError(f"{name}: unknown value {value!r}; use true or false")
    return truth


def number(settings: Mapping[str, Any], name: str, default: float = 0, least: float = 0) -> float:
    value = settings.get(name)
    try:
        if (result := float(default if value is None else value)) >= least:
            return result
    except TypeError, ValueError:
        pass
    raise OptionError(f"{name}: {value!r} is not a number of {least:g} or more")


def patience(settings: Mapping[str, Any]) -> float:
    return number(settings, "OUTAGE_SECONDS", 60)


def choice(name: str, value: str, known: tuple[str, ...]) -> str:
    if (chosen := str(value).strip().lower()) not in known:
        raise OptionError(f"{name}: unknown value {value!r}; use {' or '.join(known)}")
    return chosen


def _thresholds(value: Any) -> dict[str, float]:
    if not value:
        return {}
    from mainblock.models.stages.thresholds import Thresholds

    if isinstance(value, str) and not value.lstrip().startswith("{"):
        return asdict(Thresholds()) if choice("STAGE1_THRESHOLDS", value, ("fitted", "paper")) == "paper" else {}
    known = tuple(threshold.name for threshold in fields(Thresholds))
    given = {
        choice("STAGE1_THRESHOLDS", name, known): limit for name, limit in _mapping("STAGE1_THRESHOLDS", value).items()
    }
    try:
        return {name: float(limit) for name, limit in given.items()}
    except TypeError, ValueError:
        raise OptionError(f"STAGE1_THRESHOLDS: each value must be a number, in {given}") from None


def _selectors(value: Any) -> dict[str, Selectors]:
    if not value:
        return {}
    from mainblock.pipelines.selectors import read_selectors

    by_host = _mapping("SELECTORS", value)
    try:
        return {_host(host): read_selectors(host, rules) for host, rules in by_host.items()}
    except ValueError as error:
        raise OptionError(f"SELECTORS: {error}") from None


def _host(name: str) -> str:
    return name.strip().lower().rpartition("//")[2].partition("/")[0].partition(":")[0].removeprefix("www.")


def _mapping(name: str, value: Any) -> Mapping[str, Any]:
    try:
        mapping = json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise OptionError(f"{name}: not JSON: {error}") from None
    if not isinstance(mapping, Mapping):
        raise OptionError(f"{name}: must be a dictionary or a JSON object")
    return mapping


@cache
def _code_digest() -> str:
    """Of our source, word lists and weights. A version number would miss an upgrade from one commit to another."""
    digest = hashlib.sha256()
    for package in ("crawler", "pipelines", "models"):
        for file in _shipped_files(files(f"mainblock.{package}")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _shipped_files(folder: Traversable) -> Iterator[Traversable]:
    """The folder may be inside a zipped egg."""
    for inside in sorted(folder.iterdir(), key=lambda inside: inside.name):
        if inside.name.endswith((".py", ".txt", ".npz")):
            yield inside
        elif inside.name.isidentifier() and inside.name != "__pycache__" and inside.is_dir():
            yield from _shipped_files(inside)
