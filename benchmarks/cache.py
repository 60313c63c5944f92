"""Finished runs, kept under a digest of everything that could change them."""

import ast
import hashlib
import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent / "results"
NUMERICS = ("numpy", "pandas", "scikit-learn", "scipy")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def code_digest(paths: Iterable[Path], libraries: Iterable[str] = ()) -> str:
    """Covers these files and folders, apart from comments and layout, and the libraries' versions."""
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    return digest([_code(file) for file in files], [version(name) for name in (*NUMERICS, *libraries)])


def data_digest(folder: Path) -> str:
    files = [folder / name for name in ("items.csv", "features.npy", "votes.csv", "truth.csv")]
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.exists()])


def entry(*names: str) -> Path:
    return FOLDER.joinpath(*names[:-1], f"{names[-1]}.npz")


def save(path: Path, **arrays: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.npz")  # an interrupted run must not leave half an entry
    np.savez_compressed(partial, **arrays)
    partial.replace(path)


def load(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as arrays:
        return dict(arrays)


def _code(file: Path) -> str:
    tree = ast.parse(file.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree)
