import zstandard

_READERS = {
    b"string": lambda client, key: [client.get(key)],
    b"hash": lambda client, key: [part for pair in client.hgetall(key).items() for part in pair],
    b"list": lambda client, key: client.lrange(key, 0, -1),
    b"set": lambda client, key: sorted(client.smembers(key)),
    b"zset": lambda client, key: client.zrange(key, 0, -1),
    b"stream": lambda client, key: [value for _, fields in client.xrange(key) for value in fields.values()],
    b"none": lambda client, key: [],
}


def everything_in(client):
    """Every key and value, unpacked, as one text to search."""
    parts = [part for key in sorted(client.keys()) for part in (key, *_READERS[client.type(key)](client, key)) if part]
    return b"\n".join(zstandard.decompress(part) if part.startswith(b"\x28\xb5\x2f\xfd") else part for part in parts)
