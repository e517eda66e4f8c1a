"""Learns a retina and a V1 from natural images, and measures any model as a physiologist would.

    import evs_cuda as evs

    run = evs.train("lca", data="photographs")
    run.units                     # a DataFrame with a row for each unit
    run.encode(patches)           # responses, as [count, units]
    evs.probe(my_model, size=16)  # the same measurements on a function of your own

`evs_cuda.estimators` has the models as scikit-learn estimators, and `evs_cuda.pytorch` connects
them with PyTorch.
"""

from ._analysis import Analysis, Comparison, analyze, compare, probe
from ._errors import InputError, TrainingFailed
from ._native import version as __version__
from ._run import Run, load
from ._sweep import Sweep, sweep
from ._training import patches, presets, settings, train

__all__ = [
    "Analysis",
    "Comparison",
    "InputError",
    "Run",
    "Sweep",
    "TrainingFailed",
    "__version__",
    "analyze",
    "compare",
    "load",
    "patches",
    "presets",
    "probe",
    "settings",
    "sweep",
    "train",
]
