"""The project's defaults. docs/settings.md explains each."""

import os

# One process a core does the arithmetic, so BLAS's own threads would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

BOT_NAME = "mainblock"
SPIDER_MODULES = ["mainblock.crawler.spiders"]
COMMANDS_MODULE = "mainblock.crawler.commands"

# Where things are kept. The environment keeps a password off the command line.
STORE_URL = os.environ.get("MAINBLOCK_STORE_URL", "sqlite:///mainblock.db")
REDIS_URL = os.environ.get("MAINBLOCK_REDIS_URL")
LEASE_SECONDS = 30

# Polite and safe.
USER_AGENT = "mainblock/0.1"
ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = 0.5
DOWNLOAD_DELAY_JITTER = 0
CONCURRENT_REQUESTS = 32
CONCURRENT_REQUESTS_PER_DOMAIN = 4
DOWNLOAD_TIMEOUT = 30
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# No language is asked for, so that a site answers in its own.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
METAREFRESH_MAXDELAY = 10
TRAP_PAGES = 200

# In the base, so that a user's ITEM_PIPELINES adds to these.
ITEM_PIPELINES_BASE = {
    "mainblock.AnalysisPipeline": 100,
    "mainblock.StorePipeline": 200,
}

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    **dict.fromkeys(("jsonlines", "jsonl", "jl"), "mainblock.pipelines.export.exporters.JsonLinesExporter"),
    "csv": "mainblock.pipelines.export.exporters.CsvExporter",
    "xml": "mainblock.pipelines.export.exporters.XmlExporter",
    "parquet": "mainblock.pipelines.export.parquet.ParquetExporter",
    "xlsx": "mainblock.pipelines.export.xlsx.XlsxExporter",
}

LOG_LEVEL = "INFO"
DEFAULT_DROPITEM_LOG_LEVEL = "DEBUG"
