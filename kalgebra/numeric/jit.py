"""The one way in which kalgebra calls Numba."""

import zlib
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from typing import Any

import numba

# The modules whose code Numba copies into callers in other files, where its cache would miss an edit.
_INLINED_MODULES = ("simd.py", "vector_math.py", "operations.py", "layout.py", "rows.py", "steps.py", "matern_table.py")


def njit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` without the GIL, with IEEE division, and cached on disk wherever a cache folder is writable."""
    if function is None:
        return partial(njit, **options)
    # No function is passed as a value, and the wrapper for that would only lengthen compilation.
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return _cached(partial(numba.njit, **defaults | options), function)


def cfunc(signature: Any, function: Callable[..., Any]) -> Any:
    """`numba.cfunc`, cached like `njit`. Compiled code calls the result through its `.address`."""
    return _cached(partial(numba.cfunc, signature, error_model="numpy"), function)


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    # Cache files are named after the function, so a new name retires those built from older sources.
    function.__qualname__ = f"{function.__name__}_{_inlined_checksum():08x}"
    try:
        return decorator(cache=True)(function)
    except RuntimeError:  # Numba found no writable folder.
        return decorator(cache=False)(function)


@cache
def _inlined_checksum() -> int:
    sources = (files(__package__) / name for name in _INLINED_MODULES)
    return zlib.crc32(b"".join(source.read_bytes() for source in sources if source.is_file()))
