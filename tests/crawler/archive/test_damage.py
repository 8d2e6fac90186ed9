import base64
import hashlib
import random

import pytest

from mainblock.crawler.archive import Capture, read_archive
from tests.crawler.archive.builders import (
    PACKINGS,
    arc,
    bodies,
    damages,
    gzip_each,
    http,
    page,
    pages,
    read,
    records,
    url,
    warc,
    zstd_frame,
)

BY_RECORD = {"plain": bytes, "gzip": lambda part: gzip_each([part]), "zstd": zstd_frame}


def without(number, count=5):
    return {address: body for address, body in pages(count).items() if address != url(number)}


def with_digest(number):
    block = http(page(number))
    return warc(
        url(number), block, f"WARC-Block-Digest: sha1:{base64.b32encode(hashlib.sha1(block).digest()).decode()}"
    )


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_cut_anywhere_never_gives_a_cut_page(tmp_path, packing):
    content = PACKINGS[packing](records(5))
    counts, silent = [], 0
    for size in range(0, len(content), 7):
        found = read(tmp_path, content[:size])
        assert bodies(found).items() <= pages(5).items()
        counts.append(len(bodies(found)))
        silent += not damages(found)
    assert counts == sorted(counts)
    assert counts[-1] >= 4 or packing == "zstd whole"  # which is one block
    assert silent <= 5  # a cut just between two records cannot be seen


@pytest.mark.parametrize("packing", BY_RECORD)
def test_a_cut_names_its_offset_and_its_page(tmp_path, packing):
    parts = list(map(BY_RECORD[packing], records(3)))
    found = read(tmp_path, b"".join(parts)[:-100])
    assert bodies(found) == pages(2)
    assert [damage.offset for damage in damages(found)] == [len(parts[0] + parts[1])]
    failed = [item.url for item in found if isinstance(item, Capture) and item.failure]
    assert failed == ([] if packing == "zstd" else [url(2)])


@pytest.mark.parametrize("packing", BY_RECORD)
@pytest.mark.parametrize("victim", [0, 2, 3])
def test_pages_written_behind_a_cut_record_are_read(tmp_path, packing, victim):
    parts = list(map(BY_RECORD[packing], records(5)))
    for size in range(12, len(parts[victim]) - 20, 13):
        found = read(tmp_path, b"".join([*parts[:victim], parts[victim][:size], *parts[victim + 1 :]]))
        assert bodies(found).items() >= without(victim).items(), size
        assert bodies(found).items() <= pages(5).items(), size
        assert damages(found)[0].offset == len(b"".join(parts[:victim]))


@pytest.mark.parametrize("packing", ["gzip", "zstd"])
def test_a_wrong_byte_costs_one_record_at_most(tmp_path, packing):
    parts = list(map(BY_RECORD[packing], records(5)))
    for at in range(len(parts[0]), len(parts[0] + parts[1]), 3):
        content = bytearray(b"".join(parts))
        content[at] ^= 0x24
        found = read(tmp_path, content)
        assert bodies(found) == (without(1) if damages(found) else pages(5)), at


@pytest.mark.parametrize("packing", PACKINGS)
def test_random_damage_gives_no_wrong_page_and_resumes_alike(tmp_path, packing):
    chance = random.Random(packing)
    sound = PACKINGS[packing]([with_digest(number) for number in range(5)])
    for _ in range(100):
        content, at = bytearray(sound), chance.randrange(len(sound))
        content[at : at + chance.randrange(60)] = chance.randbytes(chance.randrange(60))
        found = read(tmp_path, content)
        assert set(bodies(found).values()) <= set(pages(5).values()), at
        for index, item in enumerate(found):
            if isinstance(item, Capture):
                assert list(read_archive(tmp_path / "test.warc", item.position)) == found[index:], at


@pytest.mark.parametrize(("headers", "is_kept"), [([], False), (["Content-Encoding: gzip"], True)])
def test_a_payload_digest_counts_unless_it_may_be_of_the_decoded_body(tmp_path, headers, is_kept):
    block = http(page(0), *headers)
    found = read(tmp_path, warc(url(0), block, f"WARC-Payload-Digest: sha256:{hashlib.sha256(b'other').hexdigest()}"))
    assert bool(bodies(found)) == is_kept


def test_a_url_that_ends_like_a_records_start_is_no_damage(tmp_path):
    assert bodies(read(tmp_path, warc(url("WARC/1.0"), http(page(0))))) == {url("WARC/1.0"): page(0)}


def test_a_file_gzipped_whole_gives_all_before_its_damage(tmp_path):
    content = PACKINGS["gzip whole"](records(40))
    assert len(bodies(read(tmp_path, content[: len(content) // 2]))) >= 18
    found = read(tmp_path, content[:-8] + bytes(8))
    assert bodies(found) == pages(39)
    assert "corrupt gzip data" in damages(found)[0].cause


@pytest.mark.parametrize("length", [50, 900, 10**14, "many"])
@pytest.mark.parametrize("packing", ["plain", "gzip by record", "gzip whole"])
def test_a_wrong_length_swallows_no_other_record(tmp_path, packing, length):
    parts = records(5)
    parts[1] = warc(url(1), http(page(1)), length=length)
    found = read(tmp_path, PACKINGS[packing](parts))
    assert bodies(found) == without(1)
    assert len(damages(found)) == 1


def test_an_overstated_last_length_is_no_cut(tmp_path):
    block = http(page(0), f"Content-Length: {len(page(0))}")
    found = read(tmp_path, arc(url(0), block).replace(b"\r\n", b"\n"))
    assert bodies(found)[url(0)].strip() == page(0)
    assert not damages(found)


def test_junk_between_records_costs_no_page(tmp_path):
    first, second = records(2)
    found = read(tmp_path, first + b"junk" * 200_000 + second)
    assert bodies(found) == pages(2)
    assert [damage.offset for damage in damages(found)] == [len(first)]


def test_a_gzip_file_with_a_spoilt_start_is_known_by_its_name(tmp_path):
    assert bodies(read(tmp_path, b"??" + gzip_each(records(5))[2:], "test.warc.gz")) == without(0)


def test_a_wacz_without_its_directory_gives_its_pages(tmp_path):
    content = PACKINGS["wacz stored"](records(5))
    found = read(tmp_path, content[: content.index(b"PK\x01\x02")])
    assert bodies(found) == pages(5)
    assert "ZIP directory" in found[-1].cause


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (page(0), "no readable WARC"), (gzip_each([page(0)]), "no readable WARC")]
)
def test_a_file_that_is_no_archive_says_so(tmp_path, content, cause):
    [damage] = read(tmp_path, content)
    assert cause in damage.cause


def test_a_file_that_has_gone_is_damage(tmp_path):
    [damage] = read_archive(tmp_path / "gone.warc")
    assert "No such file" in damage.cause
