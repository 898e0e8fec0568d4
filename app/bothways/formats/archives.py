"""Zip files from users: workbooks and Inspect AI logs."""

import contextlib
import io
import sys
from collections.abc import Iterator
from typing import BinaryIO

from bothways.core.wording import quoted
from bothways.errors import Invalid, Refusal, TooLarge
from bothways.schemas.common import Limits

# Inspect AI compresses with Zstandard.
if sys.version_info >= (3, 14):
    from zipfile import ZipFile
else:
    from backports.zstd.zipfile import ZipFile

__all__ = ["ZipFile", "damage_refused", "open_archive"]

_ALWAYS_ALLOWED_BYTES = 32 * 2**20


def open_archive(stream: BinaryIO, *, name: str, limits: Limits, most_growth: int) -> ZipFile:
    """The sizes that members declare can be trusted: reading one stops at its size."""
    packed = stream.seek(0, io.SEEK_END)
    archive = ZipFile(stream)
    unpacked = sum(member.file_size for member in archive.infolist())
    most = min(limits.max_upload_bytes, max(_ALWAYS_ALLOWED_BYTES, most_growth * packed))
    if unpacked > most:
        raise TooLarge(
            f"{name}: it unpacks to {unpacked:,} bytes, past the limit of {most:,} for a file of "
            "its size. Give its contents as JSON Lines."
        )
    return archive


@contextlib.contextmanager
def damage_refused(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # The zip, XML and workbook libraries have no common error class.
        raise Invalid(
            f"{name}: it is damaged, or is not {kind}: {quoted(str(error))}. Save it again."
        ) from None
