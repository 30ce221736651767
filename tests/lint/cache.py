"""Remembers clean clang-tidy runs by the content of everything that they read."""

import hashlib
import json
from functools import cache
from pathlib import Path

from tests.lint.flags import WORK

FOLDER = WORK / "verdicts"


@cache
def digest(path: str | Path) -> str:
    """The hash of a file's content, or "" if it is gone."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except FileNotFoundError:
        return ""


def entry(key: list[str]) -> Path:
    return FOLDER / hashlib.sha256(json.dumps(key).encode()).hexdigest()


def recall(key: list[str]) -> list[str] | None:
    """The files that a clean run with this key read, if there was one and none has changed."""
    try:
        digests = json.loads(entry(key).read_text())
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    unchanged = all(digest(path) == recorded for path, recorded in digests.items())
    return list(digests) if unchanged else None


def remember(key: list[str], files: list[str]) -> None:
    """Records that the run with this key read `files` and was clean."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    entry(key).write_text(json.dumps({path: digest(path) for path in files}))
