from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._run import Run


class InputError(ValueError):
    """A setting, an array or a file is wrong. The message names the cause."""


class TrainingFailed(RuntimeError):
    """A model diverged, or ended without having learned."""

    run: Run | None = None
    """In the second case, the run as it ended, unless it was written to a folder."""
