"""The files that a command reads and writes, checked before any call is paid for."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from typer import BadParameter

from bothways.errors import Invalid


def dash_as_stdin(path: Path | None) -> Path | None:
    return Path("/dev/stdin") if path == Path("-") else path


def require_file(path: Path | None) -> None:
    """A slip in a file's name should not have to wait for the stack to start."""
    if path is not None and not path.exists():
        raise Invalid(f"{path}: there is no such file.")


def check_outputs(outputs: Mapping[str, Path], inputs: Iterable[Path | None]) -> None:
    """`outputs` has each option's file."""
    taken = {path: "an input of this command" for path in inputs if path}
    for option, path in outputs.items():
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise Invalid(f"{path}: it cannot be written. Name a file in a folder that exists.")
        for other, use in taken.items():
            if _are_one_file(path, other):
                raise BadParameter(
                    f"{path} is {use}, and would be overwritten. Name another file.",
                    param_hint=option,
                )
        taken[path] = f"also the file of {option}"


def _are_one_file(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        # A device such as /dev/stdout loses nothing by being named twice.
        return path.is_file() and path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)
