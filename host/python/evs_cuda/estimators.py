"""The models as scikit-learn transformers. Only this module imports scikit-learn.

Each row of X is one sample. If its length is a square, from 3 x 3 up, it is taken as a flattened
patch, and otherwise as the channels of a signal. The last tenth of the rows is held out for
validation, as it is of any ready patches.
"""

from __future__ import annotations

import json
import math
import numbers
import warnings
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._arguments import Floats, Settings, compute, flattened
from ._progress import Listener
from ._run import Run
from ._training import order_for

__all__ = ["EVSNet", "ICA", "LCA", "PCA", "SparseCoding"]

_Self = TypeVar("_Self", bound="_Estimator")
_SHARED = """

    Parameters:
        n_components: The code's width. By default it has the model's usual ratio to n_features.
        max_iter: Passes over X. By default there are as many as the model needs to converge.
        batch_size, learning_rate: By default they are the model's own.
        settings: Any other settings of the model, as for `evs_cuda.train`.
        random_state: Drives the first weights, the noise and the order of the samples.
        device, threads: Where to compute, as for `evs_cuda.train`.
        verbose: Whether to show progress.

    Attributes:
        components_: The fields, as [n_components, n_features].
        run_: The `evs_cuda.Run`, with the units' measurements, plots and `to_torch`.
        n_iter_: The epochs that it trained for.
    """


class _Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    _preset: ClassVar[str]
    _keys: ClassVar[dict[str, str]] = {"n_components": "units"}  # the settings that parameters set
    _needs_unit_scale: ClassVar[bool] = True  # its thresholds, noise or costs are absolute
    _MOST_PASSES = 100  # in an epoch. More would only learn a small X by heart

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_iter: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        settings: Settings = None,
        random_state: Any = None,
        device: str = "auto",
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.settings = settings
        self.random_state = random_state
        self.device = device
        self.threads = threads
        self.verbose = verbose

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = (cls.__doc__ or "").rstrip() + _SHARED

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _own_keys(self) -> dict[str, str]:
        return self._keys

    def _configs(self) -> list[str]:
        return [self._preset]

    def _given(self) -> dict[str, Any]:
        keys = {
            "max_iter": "train.epochs",
            "batch_size": "train.batch_size",
            "learning_rate": "train.learning_rate",
        }
        given = {key: getattr(self, name) for name, key in (keys | self._own_keys()).items()}
        seed = self.random_state
        given["seed"] = (
            seed if isinstance(seed, numbers.Integral) else check_random_state(seed).randint(2**31)
        )
        return {key: value for key, value in given.items() if value is not None} | dict(
            flattened(self.settings)
        )

    def _fitted_to(self, X: Floats, given: dict[str, Any]) -> dict[str, Any]:
        """The defaults that depend on X. scikit-learn's users may give it any size and scale."""
        usual = {key: value for key, value, *_ in _native.settings(self._configs())}
        rows, side = len(X) - len(X) // 10, math.isqrt(X.shape[1])
        chosen: dict[str, Any] = {
            "data.axes": "np" if side >= 3 and side**2 == X.shape[1] else "nc",
            "data.check_scale": False,
            "train.batch_size": min(rows, usual["train.batch_size"]),
        }
        for key in self._own_keys().values():
            if key.endswith("units"):
                chosen[key] = min(
                    math.ceil(usual[key] * X.shape[1] / usual["data.patch_size"] ** 2), 8192
                )
        if "train.epochs" not in given and rows * self._MOST_PASSES < usual["data.patches"]:
            chosen["train.passes"] = self._MOST_PASSES
        level = math.sqrt(np.einsum("ij,ij->", X, X, dtype=float) / X.size)
        if self._needs_unit_scale and level > 0 and not 0.05 <= level <= 1.5:
            chosen["data.scale"] = float(f"{0.5 / level:.3g}")
        return chosen

    def fit(self: _Self, X: ArrayLike, y: object = None) -> _Self:
        """Learns from X, of [n_samples, n_features]. `y` is ignored."""
        rows = validate_data(self, X, dtype=np.float32, order="C", ensure_min_samples=10)
        given = self._given()
        order = order_for(
            self._preset,
            rows,
            self._fitted_to(rows, given) | given,
            None,
            False,
            compute(self.device, self.threads),
        )
        with Listener(quiet=not self.verbose) as listener:
            self.run_ = Run(order.train(False, listener))
        for remark in self.run_._native.remarks():
            warnings.warn(remark.partition(": ")[2], ConvergenceWarning, stacklevel=2)
        fields = self.run_.fields[self.run_._layer(None).name]
        self.components_ = fields.reshape(len(fields), -1).copy()
        self.n_iter_ = self.run_.settings["train.epochs"]
        self._n_features_out = len(fields)
        return self

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float32, reset=False)

    def _encode(self, rows: Floats, layer: str | None = None) -> Floats:
        return self.run_._native.encode(rows, layer or "", None, 1, False, True, False)[0]

    def transform(self, X: ArrayLike) -> Floats:
        """The code of each row, as [n_samples, n_components], with the model's noise off."""
        return self._encode(self._rows(X))

    def _decode(self, codes: Floats) -> Floats:
        return codes @ self.components_

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The samples that these codes stand for. Patches that the model whitened stay whitened."""
        check_is_fitted(self)
        return self._decode(check_array(X, dtype=np.float32)) / np.float32(
            self.run_.settings["data.scale"]
        )

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The share of the variance of X that its reconstruction explains.

        It takes no account of how sparse the code is. To weigh that, give `GridSearchCV` a scorer.
        """
        rows = self._rows(X)
        seen = self.run_.prepare(rows).reshape(len(rows), -1).astype(float)
        error = np.square(seen - self._decode(self._encode(rows))).sum()
        return float(1 - error / max(np.square(seen - seen.mean(0)).sum(), 1e-300))


class EVSNet(_Estimator):
    """Lanning's noisy autoencoder. The code is its last stage, which by default is V1.

    `retina_units` is its retina's width.
    """

    _preset = "quick"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        retina_units: int | None = None,
        max_iter: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        settings: Settings = None,
        random_state: Any = None,
        device: str = "auto",
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            max_iter=max_iter,
            batch_size=batch_size,
            learning_rate=learning_rate,
            settings=settings,
            random_state=random_state,
            device=device,
            threads=threads,
            verbose=verbose,
        )
        self.retina_units = retina_units

    def _configs(self) -> list[str]:
        stages = {key: value for key, value in flattened(self.settings) if key == "stages"}
        return [self._preset, json.dumps(stages)]

    def _own_keys(self) -> dict[str, str]:
        widths = [key for key, *_ in _native.settings(self._configs()) if key.endswith(".units")]
        keys = {"n_components": widths[-1]}
        if "retina.units" in widths[:-1] or self.retina_units is not None:
            keys["retina_units"] = "retina.units"
        return keys

    def _decode(self, codes: Floats) -> Floats:
        return codes @ self.components_ + self.run_.weights["decoder.bias"]


class _Dictionary(_Estimator):
    _keys: ClassVar = {"n_components": "units", "alpha": "lambda"}

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float | None = None,
        max_iter: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        settings: Settings = None,
        random_state: Any = None,
        device: str = "auto",
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            max_iter=max_iter,
            batch_size=batch_size,
            learning_rate=learning_rate,
            settings=settings,
            random_state=random_state,
            device=device,
            threads=threads,
            verbose=verbose,
        )
        self.alpha = alpha


class LCA(_Dictionary):
    """Sparse coding by the locally competitive algorithm. `alpha` is its threshold, `lambda`."""

    _preset = "lca"


class SparseCoding(_Dictionary):
    """Olshausen and Field's sparse coding. `alpha` is the weight of its cost, `lambda`."""

    _preset = "sparse-coding"


class PCA(_Estimator):
    """The principal components, learned by Sanger's Hebbian rule."""

    _preset = "pca"
    _needs_unit_scale = False

    def _decode(self, codes: Floats) -> Floats:
        return codes @ self.components_ + self.run_.weights["mean"]


class ICA(_Estimator):
    """Infomax independent component analysis. `components_` are the filters."""

    _preset = "ica"
    _keys: ClassVar = {"n_components": "components"}
    _needs_unit_scale = False

    @property
    def mixing_(self) -> NDArray[np.float32]:
        """The basis functions, as [n_features, n_components]."""
        return self.run_.fields["basis"].reshape(self.components_.shape).T

    def _decode(self, codes: Floats) -> Floats:
        return (codes - self.run_.weights["bias"]) @ self.mixing_.T + self.run_.weights["mean"]
