"""zstd frames for bytes that are stored whole."""

import threading
from collections.abc import Iterable

import zstandard

WINDOW_LOG = 22
MAX_FRAME_CONTENT_BYTES = 2**30
TRAINING_PIECE_BYTES = 2**16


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


class Dictionary:
    """A trained dictionary, or none for empty `content`. Threads may share it."""

    def __init__(self, content: bytes = b"") -> None:
        self.content = content
        self._local = threading.local()

    def compress(self, data: bytes, level: int) -> bytes:
        compressors: dict[int, zstandard.ZstdCompressor] = vars(self._local).setdefault("compressors", {})
        if level not in compressors:
            compressors[level] = self._compressor(level)
        return compressors[level].compress(data)

    def decompress(self, frame: bytes) -> bytes:
        try:
            if not hasattr(self._local, "decompressor"):
                self._local.decompressor = zstandard.ZstdDecompressor(self._loaded())
            if not 0 <= zstandard.frame_content_size(frame) <= MAX_FRAME_CONTENT_BYTES:
                raise DamagedFrame("the frame states an impossible size")
            data: bytes = self._local.decompressor.decompress(frame, allow_extra_data=False)
        except zstandard.ZstdError as error:
            raise DamagedFrame(str(error)) from error
        return data

    def _compressor(self, level: int) -> zstandard.ZstdCompressor:
        # The window spans the dictionary and the data, so a part that repeats far on is nearly free.
        parameters = zstandard.ZstdCompressionParameters.from_level(
            level, source_size=2**WINDOW_LOG, window_log=WINDOW_LOG, write_checksum=True, write_dict_id=True
        )
        if loaded := self._loaded():
            loaded.precompute_compress(compression_params=parameters)
        return zstandard.ZstdCompressor(dict_data=loaded, compression_params=parameters)

    def _loaded(self) -> zstandard.ZstdCompressionDict | None:
        return zstandard.ZstdCompressionDict(self.content) if self.content else None


def train_dictionary(samples: Iterable[bytes], size_bytes: int) -> bytes | None:
    """None if the samples are too few to learn from."""
    pieces: list[bytes | bytearray | memoryview] = [
        sample[start : start + TRAINING_PIECE_BYTES]
        for sample in samples
        for start in range(0, len(sample), TRAINING_PIECE_BYTES)
    ]
    try:
        # Fixed parameters spare the search for them, which takes minutes and gains little.
        return zstandard.train_dictionary(size_bytes, pieces, k=2000, d=8, split_point=1.0).as_bytes()
    except zstandard.ZstdError:
        return None
