"""The Coq sources that ship with headproof, and the digest of their last successful check."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import TypeAlias

FOLDER = Path(__file__).parent / "sources"
DIGEST_FILE = Path(__file__).parent / "checked.txt"
TRACED = "Ties/Traced.v"
CITED = "Ties/Cited.v"

# Each file's text, by its path inside FOLDER.
Sources: TypeAlias = Mapping[str, str]


def shipped() -> dict[str, str]:
    paths = sorted(FOLDER.rglob("*.v"))
    return {path.relative_to(FOLDER).as_posix(): _text(path) for path in paths}


def digest(sources: Sources) -> str:
    return hashlib.sha256(json.dumps(dict(sources), sort_keys=True).encode()).hexdigest()


def recorded_digest() -> str | None:
    return _text(DIGEST_FILE).strip() if DIGEST_FILE.is_file() else None


def module(path: str) -> str:
    return PurePosixPath(path).stem


def without_comments(text: str) -> str:
    return re.sub(r"\(\*.*?\*\)", " ", text, flags=re.DOTALL)


def theorem_modules(sources: Sources) -> dict[str, str]:
    """The module that proves each theorem, by the theorem's name."""
    return {
        name: module(path)
        for path, text in sources.items()
        for name in re.findall(r"^ *(?:Theorem|Corollary) (\w+)", text, flags=re.MULTILINE)
    }


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
