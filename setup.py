"""Only for scrapyd-deploy, which builds its egg by running this file. pyproject.toml describes the project."""

from setuptools import setup

setup()
