"""The frames that allot's processes exchange; see src/base/message.h."""

import struct


def frame(**fields):
    body = "".join(f"{name}\0{value}\0" for name, value in fields.items()).encode()
    return struct.pack("<I", len(body)) + body


def read_frame(stream):
    """Its bytes, or none at the end of the input."""
    header = stream.read(4)
    return header and header + stream.read(*struct.unpack("<I", header))


def fields_of(data):
    """The names and values of one whole frame, in order."""
    assert struct.unpack("<I", data[:4]) == (len(data) - 4,)
    strings = data[4:].decode(errors="surrogateescape").split("\0")
    return list(zip(strings[::2], strings[1::2]))
