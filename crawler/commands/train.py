"""`scrapy train FOLDER...`: models from labelled pages."""

import argparse
from pathlib import Path

from mainblock.crawler.cli.base import PlainCommand


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options] FOLDER..."

    def short_desc(self) -> str:
        return "Train models on folders of WARC files with a labels.jsonl"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "--output", metavar="DIR", help="write the models to DIR (default: MODEL_DIR, or else trained-models)"
        )
        parser.add_argument(
            "--classifier",
            choices=("svm", "knn"),
            type=str.lower,
            default="svm",
            help="stage 2 (default: svm); knn learns from the pages that stage 1 decides, and needs no labels",
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from mainblock.crawler.cli.labelled import LabelledSets, say
        from mainblock.models.weights import NAMES, load_models, save_model
        from mainblock.pipelines.learning import train

        pages = LabelledSets(args, needs_labels=opts.classifier == "svm")
        folder = Path(opts.output or self.settings["MODEL_DIR"] or "trained-models").expanduser()
        folder.mkdir(parents=True, exist_ok=True)  # so that a folder that cannot be made costs no training
        models = train(pages, opts.classifier, say).trained
        for name, model in models.items():
            save_model(folder, name, model)
        say(f"Wrote {', '.join(models)} to {folder}. Use them with -s MODEL_DIR={folder}")
        for name in NAMES:
            if name not in models:
                if getattr(load_models(str(folder)), name) is None:
                    continue
                stand_in = "the one in that folder" if (folder / f"{name}.npz").exists() else "the shipped one"
                say(f"Not trained: {name}; {stand_in} stays.")
