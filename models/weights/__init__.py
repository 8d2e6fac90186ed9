"""The trained models as plain arrays in .npz files. The shipped ones lie beside this module."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass, fields
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mainblock.models.content.passes import BlockModel
from mainblock.models.errors import ModelError
from mainblock.models.features.scores import WordWeights
from mainblock.models.network import Network
from mainblock.models.stages.classifier import Classifier
from mainblock.models.stages.thresholds import Thresholds

# Models name their features, so features may come and go. Raise this only when the arrays change their meaning.
FORMAT = 2

Model = BlockModel | Thresholds | Classifier | Network
Arrays = dict[str, Any]


@dataclass(frozen=True)
class Models:
    blocks: BlockModel  # the first pass
    context: Network | None  # the second pass
    thresholds: Thresholds
    classifier: Classifier
    feedback: Network
    site_context: Network | None  # the second pass over a page that fits its site's template
    site_feedback: Network | None
    digest: str = ""


NAMES = tuple(field.name for field in fields(Models) if field.name != "digest")
# Each of these corrects the models beside it. A shipped one would undo what a user has taught those, so it stays out.
_CORRECTS = {"context": {"blocks"}, "site_context": {"blocks"}, "site_feedback": {"classifier", "feedback"}}


@cache
def load_models(model_dir: str | None = None) -> Models:
    """The models in a folder; the shipped ones stand in for those that it lacks."""
    own = {
        name: path for name in NAMES if model_dir and (path := Path(model_dir).expanduser() / f"{name}.npz").is_file()
    }
    if model_dir and not own:
        raise ModelError(f"MODEL_DIR: no trained models in {model_dir}; `mainblock train` writes them")
    digest = hashlib.sha256()
    models: dict[str, Any] = dict.fromkeys(NAMES)
    for name in NAMES:
        if name not in own and not own.keys().isdisjoint(_CORRECTS.get(name, ())):
            continue
        source = own.get(name) or files(__name__) / f"{name}.npz"
        try:
            digest.update(data := source.read_bytes())
            models[name] = _from_arrays(name, _read_arrays(name, data))
        except (OSError, EOFError, BadZipFile, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"cannot load the model {source}: {error}") from None
    return Models(**models, digest=digest.hexdigest()[:16])


def save_model(folder: Path, name: str, model: Model) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{name}.partial.npz"
    np.savez_compressed(partial, format=FORMAT, **_to_arrays(model))
    partial.replace(folder / f"{name}.npz")


def _read_arrays(name: str, data: bytes) -> Arrays:
    with np.load(io.BytesIO(data)) as stored:
        if (version := int(stored["format"])) > FORMAT:
            raise ModelError(f"it has format {version}, and this version of mainblock reads up to format {FORMAT}")
        arrays = {key: stored[key].tolist() if key == "features" else stored[key].astype(np.float32) for key in stored}
    return _name_features(name) | arrays if version == 1 else arrays


def _name_features(name: str) -> Arrays:
    """Format 1 did not name its features. These are the ones that it had, in order, with their typical values."""
    features = json.loads(files(__name__).joinpath("format1.json").read_bytes())[name]
    return {"features": list(features), "typical": np.array(list(features.values()), np.float32)}


def _to_arrays(model: Model) -> Arrays:
    if isinstance(model, BlockModel):
        words = {name: rows.astype(np.float16) for name, rows in vars(model.words).items()}
        return words | _to_arrays(model.network)
    if isinstance(model, Network):
        layers = {f"layer{depth}": layer.astype(np.float32) for depth, layer in enumerate(model.layers)}
        return layers | {"features": model.features, "typical": model.typical, "highest": model.highest}
    if isinstance(model, Thresholds):
        return {"features": list(asdict(model)), "values": np.array(list(asdict(model).values()), np.float32)}
    return asdict(model) | {"words": model.words.astype(np.float16)}


def _from_arrays(name: str, arrays: Arrays) -> Model:
    if name == "blocks":
        return BlockModel(WordWeights(*(arrays[field.name] for field in fields(WordWeights))), _network(arrays))
    if name == "thresholds":
        values = arrays["values"].astype(float).round(4).tolist()
        return Thresholds(**dict(zip(arrays["features"], values, strict=True)))
    if name == "classifier":
        return Classifier(*(arrays[field.name] for field in fields(Classifier)))
    return _network(arrays)


def _network(arrays: Arrays) -> Network:
    layers = [arrays[key] for key in sorted(arrays) if key.startswith("layer")]
    return Network(layers, arrays["features"], arrays["typical"], arrays["highest"])
