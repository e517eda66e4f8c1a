#!/usr/bin/env python3
"""The `evs_cuda` command of a wheel. It becomes the program, without importing the package."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("evs_cuda")
assert package and package.origin
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "evs_cuda"), sys.argv)
