"""zstd frames for bytes that are stored whole."""

import threading

import zstandard


class _Codecs(threading.local):
    """A zstd context is dear to make and unsafe to share between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


class DamagedFrame(ValueError):
    pass


_codecs = _Codecs()


def compress(data: bytes) -> bytes:
    return _codecs.compressor.compress(data)


def decompress(frame: bytes) -> bytes:
    try:
        return _codecs.decompressor.decompress(frame)
    except zstandard.ZstdError as error:
        raise DamagedFrame(str(error)) from error
