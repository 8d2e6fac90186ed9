"""`scrapy evaluate FOLDER...`: the quality figures on labelled pages."""

import argparse
from contextlib import nullcontext

from mainblock.crawler.cli.base import PlainCommand


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options] FOLDER..."

    def short_desc(self) -> str:
        return "Score classification and extraction on folders of WARC files with a labels.jsonl"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--out-of-fold",
            action="store_true",
            help="train five times, and score each page by models that have not seen its site",
        )
        parser.add_argument(
            "--classifier",
            choices=("svm", "knn"),
            type=str.lower,
            default="svm",
            help="the stage 2 that --out-of-fold trains (default: svm)",
        )
        parser.add_argument(
            "-o", "-O", "--output", metavar="FILE", help="also write the records to FILE, as JSON Lines"
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        import orjson

        from mainblock.crawler.cli.labelled import LabelledSets, say
        from mainblock.models.training.results import Results
        from mainblock.pipelines.export.output import open_output
        from mainblock.pipelines.learning import Replay, train
        from mainblock.pipelines.options import read_options

        pages, options, results = LabelledSets(args), read_options(self.settings), Results()
        with open_output(opts.output) if opts.output else nullcontext() as file:
            by_fold = train(pages, opts.classifier, say, by_site=True).by_fold if opts.out_of_fold else None
            for page, record in Replay(options, by_fold, self.settings.getbool("SITE_TEMPLATES", True)).run(pages):
                results.add(page, record)
                if file and record:
                    file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        print("\n".join(results.lines()))
