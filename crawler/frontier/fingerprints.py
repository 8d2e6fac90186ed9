"""The short form in which a frontier remembers what it has seen."""

import hashlib

SHARDS = 2**14


def fingerprint(identity: str) -> str:
    """78 bits: a shard in four hex digits, then a 64-bit integer, which Redis keeps in 8 bytes in a small set.

    Among a billion URLs, the chance that any two share a fingerprint is two in a million.
    """
    digest = hashlib.blake2b(identity.encode(errors="surrogatepass"), digest_size=10).digest()
    return f"{int.from_bytes(digest[:2]) % SHARDS:04x}{int.from_bytes(digest[2:], signed=True)}"
