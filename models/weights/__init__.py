"""The trained models as plain arrays in .npz files. The shipped ones lie beside this module."""

import hashlib
import io
from dataclasses import asdict, astuple, dataclass, fields
from functools import cache
from importlib.resources import files
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from mainblock.models.content.block_model import BlockModel
from mainblock.models.errors import ModelError
from mainblock.models.features.scores import WordWeights
from mainblock.models.network import Network
from mainblock.models.page.tree import Floats
from mainblock.models.stages.classifier import Classifier
from mainblock.models.stages.thresholds import Thresholds

# Raise this whenever the arrays or the features that they weigh change their meaning.
FORMAT = 1
NAMES = ("blocks", "thresholds", "classifier", "feedback")

Model = BlockModel | Thresholds | Classifier | Network


@dataclass(frozen=True)
class Models:
    blocks: BlockModel
    thresholds: Thresholds
    classifier: Classifier
    feedback: Network
    digest: str = ""


@cache
def load_models(model_dir: str | None = None) -> Models:
    """The models in a folder; the shipped ones stand in for those that it lacks."""
    own = {
        name: path for name in NAMES if model_dir and (path := Path(model_dir).expanduser() / f"{name}.npz").is_file()
    }
    if model_dir and not own:
        raise ModelError(f"MODEL_DIR: no trained models in {model_dir}; `mainblock train` writes them")
    digest, models = hashlib.sha256(), {}
    for name in NAMES:
        source = own.get(name) or files(__name__) / f"{name}.npz"
        try:
            digest.update(data := source.read_bytes())
            with np.load(io.BytesIO(data)) as stored:
                if (version := int(stored["format"])) != FORMAT:
                    raise ModelError(f"it has format {version}, and this version of mainblock reads format {FORMAT}")
                models[name] = _from_arrays(name, {key: stored[key].astype(np.float32) for key in stored})
        except (OSError, EOFError, BadZipFile, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"cannot load the model {source}: {error}") from None
    return Models(**models, digest=digest.hexdigest()[:16])  # type: ignore[arg-type]


def save_model(folder: Path, name: str, model: Model) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{name}.partial.npz"
    np.savez_compressed(partial, format=FORMAT, **_to_arrays(model))  # type: ignore[arg-type]
    partial.replace(folder / f"{name}.npz")


def _to_arrays(model: Model) -> dict[str, Floats]:
    if isinstance(model, BlockModel):
        words = {name: rows.astype(np.float16) for name, rows in vars(model.words).items()}
        return words | _layers(model.network)
    if isinstance(model, Network):
        return _layers(model)
    if isinstance(model, Thresholds):
        return {"values": np.array(astuple(model), np.float32)}
    return asdict(model) | {"words": model.words.astype(np.float16)}


def _from_arrays(name: str, arrays: dict[str, Floats]) -> Model:
    if name == "blocks":
        words = WordWeights(*(arrays[field.name] for field in fields(WordWeights)))
        return BlockModel(words, _network(arrays))
    if name == "feedback":
        return _network(arrays)
    if name == "thresholds":
        return Thresholds(*arrays["values"].astype(float).round(4).tolist())
    return Classifier(*(arrays[field.name] for field in fields(Classifier)))


def _layers(network: Network) -> dict[str, Floats]:
    arrays = {f"layer{depth}": layer for depth, layer in enumerate(network.layers)} | {"highest": network.highest}
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _network(arrays: dict[str, Floats]) -> Network:
    return Network([arrays[key] for key in sorted(arrays) if key.startswith("layer")], arrays["highest"])
