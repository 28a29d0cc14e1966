"""Reading text as people save it: any common encoding, with or without a BOM, any line end."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from engrain.errors import Invalid, TooLarge

MAX_FILE_BYTES = 16 * 2**20
_SAMPLE_BYTES = 2**18
_LONG_RUN = re.compile(rb"[\x80-\xff]{3,}")
# As Windows, Excel on a Mac and DOS save it. The one that gives the most usual letters and marks wins, or the first.
_WESTERN = ("cp1252", "mac_roman", "cp850")
_AT_HOME = re.compile(
    r"[à-öø-ýß’€£°§«»¿¡©®±µ×½…\xa0]|(?<![a-z])[À-ÖØ-Ý]|(?<!\w)[“„‘–—•]|[”–—](?![a-z])|(?<=\w\w)[–—](?=\w\w\w)"
)
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Reads stray bytes in a UTF-8 file as Windows text, which is how files that were pasted together come.
_STRAY_BYTES = "engrain-windows"


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_text)


def _encoding_of(sample: bytes) -> str:
    for bom, name in _BOMS:
        if sample.startswith(bom):
            return name
    if sample.count(0) > len(sample) // 5:
        return "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    broken = text.count("\ufffd")
    if broken * 2 <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    # Western text has an accent or two in a word; longer runs mean another script.
    if sum(map(len, _LONG_RUN.findall(sample))) * 3 < len(sample.translate(None, bytes(range(128)))):
        return max(_WESTERN, key=lambda name: len(_AT_HOME.findall(sample.decode(name, "replace"))))
    return _other_script(sample)


def _other_script(sample: bytes) -> str:
    # Detection is unsure of short texts, but kana are a sure sign.
    japanese = sample.decode("cp932", "replace")
    if "\ufffd" not in japanese[:-1] and len(re.findall("[ぁ-ん]", japanese)) * 8 > len(
        re.findall("[^\0-\x7f]", japanese)
    ):
        return "cp932"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "cp1252"


def _reader(binary: IO[bytes]) -> TextIO:
    encoding = _encoding_of(binary.read(_SAMPLE_BYTES))
    binary.seek(0)
    return io.TextIOWrapper(binary, encoding=encoding, errors=_STRAY_BYTES)


def decode(data: bytes) -> str:
    """The text in `data`, with `\\n` line ends."""
    return _reader(io.BytesIO(data)).read()


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Stream a file, gzipped or not, as text with `\\n` line ends."""
    try:
        with path.open("rb") as raw:
            zipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            yield _reader(gzip.GzipFile(fileobj=raw) if zipped else raw)  # type: ignore[arg-type]
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Invalid(f"{path} is a cut-off or damaged gzip file. Copy it again.") from None
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None


def guessed_encoding(path: Path) -> str | None:
    """What a file is read as, if it is not Unicode and so its encoding can only be guessed."""
    with open_text(path) as stream:
        return None if stream.encoding.startswith("utf") else stream.encoding


def bounded_lines(stream: TextIO, limit: int) -> Iterator[str]:
    """Each line. Of one that is longer than `limit`, only enough is kept to show that it is."""
    while line := stream.readline(limit + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = stream.readline(_SAMPLE_BYTES)
        yield line


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    with open_text(path) as stream:
        text = stream.read(limit + 1)
    if len(text) > limit:
        raise TooLarge(f"{path} holds more than {limit:,} characters. Split it into smaller files.")
    return text


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters, cut at a word where there is one."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    cut = line[: length - 1]
    return (cut.rpartition(" ")[0] if " " in cut[length // 2 :] else cut) + "…"


def estimate_tokens(text: str) -> int:
    """About what a language model's tokenizer counts. Bytes track that better than characters outside English."""
    return len(text.encode()) * 2 // 7 + 1
