"""Model files that also say how far into the journal their model has read.

That is kept in the metadata, so `winnowkit.load` opens any of them that holds a trained model.
"""

from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from winnowkit._learner import REGISTERED
from winnowkit._utils.types import State
from winnowkit.base.loading import load
from winnowkit.base.registry import LEARNERS
from winnowkit.base.training import OnlineEstimator
from winnowkit.io import container, model_file
from winnowkit.io.atomic import open_replaceable
from winnowkit.snapshot import learner_of


class Progress(NamedTuple):
    identity: str
    """Of the journal. It starts with the journal's kind."""
    position: int
    """The number of entries read."""
    token: str
    """Of the last of them. A journal that loses its end uses positions again, but never tokens."""
    n_rejected: int


def check_can_share(learner: Any) -> None:
    """Refuse a learner that a file cannot hold, or that would refuse every example."""
    kind = type(learner)
    if not isinstance(learner, OnlineEstimator) or REGISTERED.get(kind.__name__) is not kind:
        raise TypeError(
            f"a shared model needs one of winnowkit's learners with learn_one, not {kind.__name__}"
        )
    if learner._model is None:
        learner._check_can_stream(learner._checked_settings())
    else:
        learner._learn(lambda model: None, None, batch=False)  # which follows its parameters


def for_serving(learner: Any) -> Any:
    """A snapshot, or the learner itself while it is untrained and so has none."""
    return learner if learner._model is None else learner.snapshot()


def write(file: BinaryIO, model: Any, progress: Progress) -> None:
    """Save a learner, trained or not, or a snapshot."""
    learner = learner_of(model)
    own = vars(learner).get("metadata_")
    if isinstance(own, dict) and own.keys() == {*Progress._fields, "is_trained", "metadata"}:
        own = own["metadata"]  # the learner was loaded from a checkpoint
    metadata = {**progress._asdict(), "is_trained": learner._model is not None, "metadata": own}
    if metadata["is_trained"]:
        learner._write(file, metadata)
    else:
        name, parameters = type(learner).__name__, learner.get_params()
        model_file.write(file, model_file.Saved(name, parameters, {"settings": {}}, metadata))


def read(path: Path, *, mmap: bool = False) -> tuple[Any, Progress]:
    model = (
        load(path, mmap=mmap)
        if _metadata_in(path)["is_trained"]
        else model_file.read(path, _untrained)
    )
    attributes = vars(learner_of(model))
    metadata = attributes.pop("metadata_")
    if metadata["metadata"] is not None:
        attributes["metadata_"] = metadata["metadata"]
    return model, _progress(metadata)


def progress_in(path: Path) -> Progress:
    """Without reading the model."""
    return _progress(_metadata_in(path))


def _metadata_in(path: Path) -> State:
    with open_replaceable(path) as file:
        try:
            metadata: State = container.ArchiveReader(file).header["metadata"]
            _progress(metadata)
        except container.DAMAGE as error:
            raise ValueError(f"{str(path)!r} is damaged, or is not a shared model's") from error
    return metadata


def _progress(metadata: State) -> Progress:
    return Progress(*(metadata[name] for name in Progress._fields))


def _untrained(saved: model_file.Saved) -> Any:
    learner = LEARNERS[saved.learner](**saved.parameters)
    vars(learner)["metadata_"] = saved.metadata
    return learner
