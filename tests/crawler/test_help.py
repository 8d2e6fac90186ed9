import re

from mainblock.crawler.spiders.site import SiteSpider
from tests.support.runs import CHECKOUT


def test_the_overview_lists_our_commands_and_no_others(user):
    text = user.run("--help").output
    ours = {path.stem for path in (CHECKOUT / "crawler" / "commands").glob("[a-z]*.py")}
    assert set(re.findall(r"^  (\w+)  +[A-Z]", text, re.MULTILINE)) == ours
    assert "scrapy" not in text.lower()


def test_crawls_help_lists_the_spiders_and_their_arguments(user):
    text = user.run("crawl", "--help").output
    assert "  mainblock crawl " in text
    assert re.search("^site: .*^warc: .*^  path=", text, re.MULTILINE | re.DOTALL)
    for name, default in SiteSpider.defaults.items():
        assert re.search(rf"^  {name}={default} +\w", text, re.MULTILINE), f"cli/spider_help.py must explain {name}"


def test_a_mistyped_command_is_one_line_with_the_nearest(user):
    assert user.run("exprot", status=2).log == "error: unknown command 'exprot'; did you mean export?\n"
    assert user.run("settings", "--get", "BOT_NAME").output == "mainblock\n"
