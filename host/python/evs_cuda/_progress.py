from __future__ import annotations

import html
import shutil
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

Callback: TypeAlias = Callable[[dict[str, Any]], object]
WARNING = "Warning: "


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Listener:
    """Hears how the engine's work is going, on the caller's thread, and shows it."""

    def __init__(self, quiet: bool, callback: Callback | None = None) -> None:
        self.callback = callback
        self._quiet = quiet
        self._notebook = _in_notebook()
        # A notebook shows standard error in red.
        self._stream = sys.stdout if self._notebook else sys.stderr
        self.live = self._notebook or (self._stream is not None and self._stream.isatty())
        self._bar: Any = None  # a notebook's handle on it, or whether a terminal shows it
        self._warnings: list[str] = []

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._clear_bar()
        for message in self._warnings if error is None else []:
            warnings.warn(message, stacklevel=3)

    def note(self, message: str) -> None:
        if message.startswith(WARNING):
            self._warnings.append(message.removeprefix(WARNING))
        elif not self._quiet:
            self._clear_bar()
            self._show(message + "\n")

    def stopped(self, message: str) -> None:
        kept, resumable, _command = message.partition(" To continue: ")
        if resumable:
            self.note(f"{kept.capitalize()} To continue, call it again with resume=True.")

    def epoch(self, run: str, epoch: int, epochs: int, metrics: dict[str, float]) -> None:
        if self.callback:
            self.callback({"run": run, "epoch": epoch, "epochs": epochs, **metrics})

    def progress(self, share: float, line: str) -> None:
        if self._quiet:
            return
        if self._notebook:
            self._draw_in_notebook(share, line)
        elif self.live:
            bar = f"[{'#' * int(24 * share):.<24}] {line}"
            self._show(f"\r{bar[: shutil.get_terminal_size().columns - 1]}\033[K")
            self._bar = True
        else:
            self._show(line + "\n")

    def _draw_in_notebook(self, share: float, line: str) -> None:
        from IPython.display import DisplayHandle

        bar = {
            "text/html": f'<progress value="{share}"></progress> {html.escape(line)}',
            "text/plain": line,
        }
        if self._bar:
            self._bar.update(bar, raw=True)
        else:
            self._bar = DisplayHandle()
            self._bar.display(bar, raw=True)

    def _clear_bar(self) -> None:
        if self._bar is True:
            self._show("\r\033[K")
        self._bar = None

    def _show(self, text: str) -> None:
        print(text, end="", file=self._stream, flush=True)
