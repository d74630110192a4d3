"""Turning a model file back into the learner that it names."""

from typing import Any

from winnowkit._learner import Estimator, restored
from winnowkit._utils.types import PathOrFile
from winnowkit.base.registry import LEARNERS
from winnowkit.io import model_file
from winnowkit.snapshot import Snapshot


def load(place: PathOrFile, mmap: bool = False) -> Any:
    """Open a model that `save` wrote. It can go on learning exactly where it stopped.

    The file holds only data, and all of it is checked. A file that is damaged, is not a model, or
    comes from a newer release raises ValueError.

    Parameters
    ----------
    place : path, or file opened for reading bytes
    mmap : bool, default=False
        Score a snapshot's file where it lies, so that processes share its memory. While it is in
        use the file may be replaced, as `save` does, but must not be overwritten in place.

    Returns
    -------
    A learner, or a `Snapshot` if that is what was saved.
    """
    model = model_file.read(place, _build, mapped=mmap)
    if mmap and not isinstance(model, Snapshot):
        raise ValueError("mmap=True needs a snapshot: save model.snapshot(), or leave mmap out")
    return model


def _build(saved: model_file.Saved) -> Estimator | Snapshot:
    kind = LEARNERS[saved.learner]
    attributes = kind(**saved.parameters).get_params()
    if saved.metadata is not None:
        attributes["metadata_"] = saved.metadata
    learner = restored(kind, attributes, saved.state, saved.version)
    learner._checked_settings()  # or a bad parameter would fail only when it is used
    return Snapshot(learner) if learner._trained.frozen else learner
