"""What every learner has: parameters, a compiled model, and state that can be copied."""

import copy
import functools
import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from winnowkit._core import (
    Handle,
    Model,
    ReadLease,
    StateLease,
    TargetEncoder,
    TrainingSet,
    UpdateRule,
    no_fork,
)
from winnowkit._sklearn import routing
from winnowkit._utils.describe import as_call
from winnowkit._utils.errors import NotFittedError, compatible
from winnowkit._utils.imports import require
from winnowkit._utils.types import Array, Classes, Examples, Floats, PathOrFile, State, Targets
from winnowkit._version import STATE_VERSION
from winnowkit.base import parameters
from winnowkit.base.inputs import as_table, as_targets
from winnowkit.base.migrations import migrated
from winnowkit.features import Features
from winnowkit.limits import Limits, compiled
from winnowkit.snapshot import Snapshot

# These steer a single call. All other parameters are a model's settings.
CALL_PARAMETERS = frozenset({"max_iter", "shuffle", "random_state", "verbose", "n_jobs"})
REGISTERED: dict[str, type["Estimator"]] = {}
"""Each of our learners adds itself when its module is imported."""
_OPTIONS = {
    "features": parameters.instance_of(Features) | parameters.NONE,
    "limits": parameters.instance_of(Limits) | parameters.NONE,
}


@dataclass_transform(eq_default=False, field_specifiers=(field,))
@dataclass(eq=False, repr=False, match_args=False)
class Estimator(Handle):
    """The fields of a subclass are its parameters, as in a dataclass.

    Parameters are checked when they are used, which is scikit-learn's convention.
    """

    _: KW_ONLY
    n_jobs: int | None = 1
    verbose: bool = False
    features: Features | None = None
    limits: Limits | None = None

    _allowed: ClassVar[dict[str, parameters.Allowed]] = {}
    """Where this learner differs from `parameters.ALLOWED`."""
    _encoder_class: ClassVar[type[TargetEncoder]]
    _stops_early: ClassVar[bool] = False
    """Whether held-out rows decide how many passes `fit` makes."""

    def __init_subclass__(cls) -> None:
        dataclass(init="__init__" not in vars(cls), eq=False, repr=False, match_args=False)(cls)
        if cls.__module__.startswith("winnowkit.") and "_make_rule" in vars(cls):
            REGISTERED[cls.__name__] = cls

    def _make_rule(self) -> UpdateRule:
        raise NotImplementedError

    def _make_encoder(
        self, rule: UpdateRule, y: Any, *, batch: bool, classes: Classes = None
    ) -> TargetEncoder:
        """The encoder of a new model, whose first target or batch of targets is `y`."""
        return self._encoder_class()

    def _as_targets(self, y: Targets, model: Model | None, classes: Classes = None) -> Any:
        return as_targets(y)

    def _train(self, model: Model, training_set: TrainingSet, X: Examples) -> None:
        raise NotImplementedError

    def _sees_each_row_once(self) -> bool:
        return False

    def _restore_encoder(self, rule: UpdateRule, state: State) -> TargetEncoder:
        return self._make_encoder(rule, None, batch=False)

    # Parameters

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        ordered = sorted(fields(cls), key=lambda field: field.kw_only is True)
        return {field.name: field.default for field in ordered}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The learner's parameters, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. A trained model uses them from its next example on."""
        unknown = sorted(params.keys() - self._defaults().keys())
        if unknown:
            raise ValueError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}, which has "
                f"{', '.join(self._defaults())}"
            )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if not name.startswith("_"):
            self._note_change()
        if name == "limits" and self._model is not None and _OPTIONS[name].accepts(value):
            self._model.change_limits(compiled(value), value)  # at once: they bound scoring too

    def _revise(self, name: str, value: Any, change: Callable[[Any, Any], Any]) -> None:
        """Apply a parameter that changes how a trained model predicts. See `Model.revise`."""
        model = self._model
        if model is not None and value != model.settings[name]:
            parameters.check(name, value)
            model.revise(change, {**model.settings, name: parameters.plain(value)})

    def __repr__(self) -> str:
        return as_call(self, self._defaults())

    def _checked_settings(self) -> State:
        params, defaults = self.get_params(deep=False), self._defaults()
        for name, value in params.items():
            allowed = self._allowed.get(name) or _OPTIONS.get(name) or parameters.ALLOWED.get(name)
            if allowed and value is not defaults[name]:
                parameters.check(name, value, allowed)
        if params["features"] and (
            params.get("precomputed") or params.get("kernel") == "precomputed"
        ):
            raise ValueError("features cannot be used with a precomputed kernel")
        return {
            name: parameters.plain(value)
            for name, value in params.items()
            if name not in CALL_PARAMETERS
        }

    def _new_model(self, y: Any, *, batch: bool, classes: Classes = None) -> Model:
        settings = self._checked_settings()
        rule = self._make_rule()
        encoder = self._make_encoder(rule, y, batch=batch, classes=classes)
        return Model(type(self).__name__, rule, encoder, settings, compiled(settings["limits"]))

    # The trained model

    @property
    def _trained(self) -> Model:
        model = self._model
        if model is None:
            raise compatible(
                NotFittedError, f"this {type(self).__name__} is not fitted yet: train it first"
            )
        return model

    def _start_over_with(self, model: Model) -> None:
        """Put a newly fitted model in place of the old one, and of what was noted about that."""
        with self._setup_lock:
            vars(self).pop("metadata_", None)
            # Another thread may have changed a parameter since this model was set up.
            self._note_change()
            self._model = model

    def _score(self, model: Model, X: Examples, *, decide: bool = False) -> Any:
        table = as_table(X)
        with ReadLease(model) as predictor:
            return predictor.score(table, decide, self._n_threads())

    def _coefficients(self) -> tuple[Floats, Floats]:
        with ReadLease(self._trained) as predictor:
            coefficients, intercepts = predictor.scorer.coefficients(predictor.encoder.output_order)
        return read_only(coefficients), read_only(intercepts)

    def _n_threads(self) -> int:
        n_jobs = getattr(self, "n_jobs", 1)
        if type(n_jobs) is not int or n_jobs < 1:
            parameters.check("n_jobs", n_jobs)
        if n_jobs != -1:
            return int(n_jobs or 1)
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def predict(self, X: Examples) -> Any:
        """Predict for each example of a batch, in the form that `y` had.

        Parameters
        ----------
        X : 2-D array, sparse matrix, frame, or list of examples
        """
        return self._score(self._trained, X, decide=True)

    @property
    def n_features_in_(self) -> int:
        """The width of the input, or the number of names learned."""
        return self._trained.n_features

    @property
    def feature_names_in_(self) -> Array:
        """The names learned, in order of arrival. Only a model trained on names has them.

        A model on a budget lets go of those that it no longer uses.
        """
        names = self._trained.feature_names
        if names is None:
            raise AttributeError(f"this {type(self).__name__} knows its features by position")
        return np.array(names, dtype=object)

    @property
    def n_seen_(self) -> int:
        """The number of examples learned from, counting each pass."""
        return self._trained.counters.n_seen

    @property
    def n_bytes_(self) -> int:
        """The memory that the model takes. It is cheap to read."""
        return self._trained.n_bytes

    @property
    def n_skipped_names_(self) -> int:
        """How often a new name was left out, because of ``Limits(when_full="skip")``."""
        return self._trained.counters.n_skipped

    # Copying

    def save(self, place: PathOrFile, metadata: Any = None) -> None:
        """Write a model file, for `winnowkit.load`. Other threads can go on using the model.

        If the process is killed or the disk fills up, the file that was there stays whole. The
        file of a kernel model contains training examples.

        Parameters
        ----------
        place : path, or file opened for writing bytes
        metadata : anything that JSON can hold, optional
            It becomes `metadata_`, of this model and of the loaded one. Later saves keep it,
            until `fit` starts a new model.
        """
        metadata = self._write(place, metadata)
        if metadata is not None:
            vars(self)["metadata_"] = copy.deepcopy(metadata)

    def _write(self, place: PathOrFile, metadata: Any) -> Any:
        with no_fork:  # zipfile and json would slow `import winnowkit`
            from winnowkit.io import model_file

        kind, model = type(self), self._trained
        if REGISTERED.get(kind.__name__) is not kind:
            raise ValueError(
                f"a model file holds only data, so it cannot hold the subclass {kind.__name__}"
            )
        self._checked_settings()  # a file with a bad parameter might not open
        metadata = vars(self).get("metadata_") if metadata is None else metadata
        with StateLease(model, packed=True) as state:
            saved = model_file.Saved(kind.__name__, self.get_params(), state, metadata)
            model_file.write(place, saved)
        return metadata

    def snapshot(self, dtype: Any = None) -> Snapshot:
        """An immutable, compact copy that only predicts, and that threads share without a lock.

        Parameters
        ----------
        dtype : "float32", optional
            Round a linear model's weights, or a kernel model's vectors, which halves their memory.
            By default the scores keep every bit.
        """
        if dtype not in (None, "float32", np.float32):
            raise ValueError(f'dtype must be "float32" or None, not {dtype!r:.60}')
        lease = StateLease(self._trained, frozen=True, packed=True, as_float32=dtype is not None)
        with lease as state:  # nothing will change its arrays
            attributes = {**vars(self), **state["settings"]}
        if "metadata_" in attributes:
            attributes["metadata_"] = copy.deepcopy(attributes["metadata_"])
        return Snapshot(restored(type(self), attributes, state))

    def _untrained(self) -> Self:
        """A learner with copies of these parameters, and the same requests for metadata."""
        twin = type(self)(**copy.deepcopy(self.get_params(deep=False)))
        if self._requests:
            twin._requests = self._requests
        return twin

    def _uncalibrated(self) -> Self:
        """An untrained twin that is quiet, and gives raw scores."""
        twin = type(self)(**self.get_params(deep=False)).set_params(verbose=False)
        return twin.set_params(probability=False) if hasattr(twin, "probability") else twin

    def _copied_state(self, *, frozen: bool = False, packed: bool = False) -> State:
        """The model's state, which stays as it is while the learner goes on."""
        with StateLease(self._trained, frozen=frozen, packed=packed) as state:
            return {name: copy.copy(value) for name, value in state.items()}

    def __getstate__(self) -> State:
        model = None if self._model is None else self._copied_state(packed=True)
        return {"version": STATE_VERSION, "attributes": dict(vars(self)), "model": model}

    def __setstate__(self, state: State) -> None:
        state = migrated(state)
        vars(self).update(state["attributes"])
        self._note_change()
        if state["model"] is not None:
            self._model = self._restored_model(state["model"])

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self),), self.__getstate__()

    def _blank_model(self, state: State) -> Model:
        """A model with a saved state's settings and labels, and nothing else yet."""
        as_trained = _blank(type(self))
        vars(as_trained).update(self._defaults(), **state["settings"])
        settings, rule = as_trained._checked_settings(), as_trained._make_rule()
        encoder = as_trained._restore_encoder(rule, state)
        return Model(type(self).__name__, rule, encoder, settings, compiled(settings["limits"]))

    def _restored_model(self, state: State) -> Model:
        try:
            model = self._blank_model(state)
            model.restore(state)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"the saved {type(self).__name__} is damaged: {error}") from error
        return model

    # scikit-learn's protocol

    _requests = {}  # type: dict[tuple[str, str], routing.Request]  # noqa: RUF012 - never changed
    set_fit_request = routing.set_fit_request
    set_partial_fit_request = routing.set_partial_fit_request
    set_score_request = routing.set_score_request
    get_metadata_routing = routing.get_metadata_routing
    # scikit-learn 1.6's default scorer looks only here, and would silently drop the weights.
    _metadata_request = property(routing.get_metadata_routing)

    def __sklearn_clone__(self) -> Self:
        return self._untrained()

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        utils = require("sklearn.utils", "sklearn")
        inputs = utils.InputTags(sparse=True, allow_nan=self.get_params()["features"] is not None)
        return utils.Tags(None, utils.TargetTags(required=True), input_tags=inputs)


def _blank(kind: type[Estimator]) -> Estimator:
    return kind.__new__(kind)


def restored(
    kind: type[Estimator], attributes: State, model: State, version: int = STATE_VERSION
) -> Estimator:
    learner = _blank(kind)
    learner.__setstate__({"version": version, "attributes": attributes, "model": model})
    return learner


def read_only(copied: Array) -> Array:
    """For a fitted attribute, since writing to a copy would silently do nothing."""
    copied.flags.writeable = False
    return copied
