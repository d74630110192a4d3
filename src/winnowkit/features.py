"""How raw records become features."""

from collections.abc import Sequence
from dataclasses import dataclass

from winnowkit._utils.describe import as_call
from winnowkit.base import parameters


@dataclass(frozen=True)
class Features:
    """Turns raw records into features inside a model, so training and serving cannot drift apart.

    Pass it to any learner as ``features=``. Text fields become words, other strings become
    categories, and numbers are standardised. None and NaN are missing values, which count for
    nothing, and so is a key that records have always had. Any other absent key is zero.

    Parameters
    ----------
    text : sequence of str, default=()
        The fields that hold free text. Each distinct case-folded word is a feature, named like
        ``"note=call"``, whose value is 1. Chinese, Japanese, Thai and other scripts without spaces
        give single characters and adjacent pairs.
    ngrams : int, default=1
        Runs of up to this many words are features too.
    standardize : bool, default=True
        Centre and scale the fields whose values vary and are mostly not zero. Sparse and constant
        fields are only scaled, so ``{"clicked": 1}`` stays 1, and wide sparse rows keep their
        relative weighting. Extreme values are damped. The statistics resist outliers, and follow
        a stream for as long as it lasts; what the model has learned is carried along with them.
    hash_bits : int, optional
        Hash names into ``2 ** hash_bits`` features. Memory is then fixed, but names are lost and
        may collide. With `open_width`, a matrix's column numbers are the names.
    open_width : bool, default=False
        Let a model that was trained on arrays or sparse matrices take them in any width, with
        column i always the same feature. This suits svmlight files.

    Examples
    --------
    >>> from winnowkit import AveragedPerceptron
    >>> records = [
    ...     {"age": 23, "city": "Oslo", "note": "WIN a prize!"},
    ...     {"age": 41, "city": "Oslo", "note": "Call me"},
    ...     {"age": None, "city": "Bern", "note": "call back later"},
    ... ]
    >>> model = AveragedPerceptron(features=Features(text=["note"]))
    >>> model.fit(records, ["spam", "ham", "ham"]).predict_one({"age": 30, "note": "Win a car"})
    'spam'
    """

    text: Sequence[str] = ()
    ngrams: int = 1
    standardize: bool = True
    hash_bits: int | None = None
    open_width: bool = False

    def __repr__(self) -> str:
        return as_call(self)

    def __post_init__(self) -> None:
        text = [self.text] if isinstance(self.text, str) else self.text
        names = parameters.Allowed(
            "a list of field names",
            lambda value: (
                parameters.LABELS.accepts(value) and all(isinstance(v, str) for v in value)
            ),
        )
        parameters.check("text", text, names)
        parameters.check("ngrams", self.ngrams, parameters.integer(1, 8))
        parameters.check("hash_bits", self.hash_bits, parameters.integer(1, 28) | parameters.NONE)
        for name in ("standardize", "open_width"):
            parameters.check(name, getattr(self, name), parameters.FLAG)
        vars(self).update(parameters.plain(vars(self)), text=tuple(parameters.plain(text)))
