import pytest

from mainblock.pipelines.outages import redact


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("redis://:secret@host:6379/0", "redis://:***@host:6379/0"),
        ("redis://me:se/c@r:et@host", "redis://me:***@host"),
        ("postgresql://host/db?password=secret&sslmode=require", "postgresql://host/db?password=***&sslmode=require"),
        ("me:secret@host", "me:***@host"),
        ("postgresql://me@host:5432/db", "postgresql://me@host:5432/db"),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown):
    assert redact(url) == shown


def test_pieces_of_a_password_that_a_library_quotes_are_hidden():
    assert redact("redis://:top@secret@host", within="cannot resolve 'secret@host'") == "cannot resolve '***@host'"
