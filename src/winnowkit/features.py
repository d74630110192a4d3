"""How raw records become features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from winnowkit._core.dates import ORDERS
from winnowkit._utils.describe import as_call
from winnowkit._utils.imports import import_late
from winnowkit._utils.types import Examples
from winnowkit.base import parameters

ROLES = ("text", "categories", "dates", "numbers", "ignore")
"""The parameters that say what fields hold."""

_MOST_CROSSES = 1024
_FIELD = parameters.integer(0) | parameters.Allowed("a name", lambda value: isinstance(value, str))


def _list_of(allowed: parameters.Allowed, description: str, length: range) -> parameters.Allowed:
    return parameters.Allowed(
        description,
        lambda value: (
            parameters.LABELS.accepts(value)
            and len(value) in length
            and all(map(allowed.accepts, value))
        ),
    )


_LENGTHS = _list_of(parameters.integer(1, 8), "", range(2, 3))
_ALLOWED = {
    **dict.fromkeys(ROLES, _list_of(_FIELD, "a list of field names", range(2**62))),
    **dict.fromkeys(("standardize", "open_width", "fold_categories"), parameters.FLAG),
    "ngrams": parameters.integer(1, 8),
    "hash_bits": parameters.integer(1, 28) | parameters.NONE,
    "crosses": _list_of(
        _list_of(_FIELD, "", range(2, 3)),
        f"a list of at most {_MOST_CROSSES:,} pairs of field names",
        range(_MOST_CROSSES + 1),
    ),
    "char_ngrams": parameters.NONE
    | parameters.Allowed(
        "the shortest and the longest length, from 1 to 8",
        lambda value: _LENGTHS.accepts(value) and list(value) == sorted(value),
    ),
    "date_order": parameters.one_of(*ORDERS, None),
}


@dataclass(frozen=True)
class Features:
    """Turns raw records into features inside a model, so training and serving cannot drift apart.

    Pass it to any learner as ``features=``. Numbers are standardised, and strings are categories.
    A field inside a nested object is named by its path, such as ``"user.id"``. A list of strings
    is several categories of one field, and a list of numbers is a vector. None, NaN and the empty
    string are missing values, each a feature of its own. `infer` chooses the parameters from data.

    Parameters
    ----------
    text : sequence of str, default=()
        The fields that hold free text. Each distinct case-folded word or emoji is a feature, named
        like ``"note=call"``, whose value is 1. Chinese, Japanese, Thai and other scripts without
        spaces give single characters and adjacent pairs.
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
    categories : sequence of str, default=()
        Fields that are categories even when they are numbers: ids and codes.
    dates : sequence of str, default=()
        Fields that hold dates as strings, or as seconds since 1970. A date gives its place in
        time, and its hour, weekday and month in UTC. A `datetime` or a `date` need not be listed.
    numbers : sequence of str, default=()
        Fields that hold numbers as strings, among which a blank, ``"NA"`` or ``"?"`` is missing.
    ignore : sequence of str, default=()
        Fields to leave out, with all that is inside them.
    crosses : sequence of pairs of str, default=()
        Pairs of fields whose features are multiplied, such as ``[("user.segment", "ad.id")]``.
    char_ngrams : (int, int), optional
        The shortest and the longest runs of characters that are features of the text fields too.
        ``(2, 4)`` suits short text with typos.
    fold_categories : bool, default=False
        Categories that differ only in letter case, Unicode form or surrounding spaces are one.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year in a date such as ``"01/02/2024"``.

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

    text: Sequence[str | int] = ()
    ngrams: int = 1
    standardize: bool = True
    hash_bits: int | None = None
    open_width: bool = False
    _: KW_ONLY
    categories: Sequence[str | int] = ()
    dates: Sequence[str | int] = ()
    numbers: Sequence[str | int] = ()
    ignore: Sequence[str | int] = ()
    crosses: Sequence[tuple[str | int, str | int]] = ()
    char_ngrams: tuple[int, int] | None = None
    fold_categories: bool = False
    date_order: str | None = None

    def __repr__(self) -> str:
        return as_call(self)

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            value = [given] if name in ROLES and isinstance(given, str) else given
            parameters.check(name, value, _ALLOWED[name])
            vars(self)[name] = _frozen(parameters.plain(value))
        roles: dict[str, str] = {}
        for role in ROLES:
            for field in map(str, getattr(self, role)):
                if roles.setdefault(field, role) != role:
                    raise ValueError(f"{field!r} cannot be in both {roles[field]} and {role}")
        for field in (str(field) for pair in self.crosses for field in pair):
            if any(f"{field}.".startswith(f"{ignored}.") for ignored in self.ignore):
                raise ValueError(f"{field!r} cannot be in both ignore and crosses")

    @classmethod
    def infer(cls, sample: Examples, **overrides: Any) -> Self:
        """The `Features` that suit some data, by the rules that the command line uses.

        It finds text, codes, dates and numbers written as strings, leaves out identifiers and row
        numbers, and turns on `fold_categories`. Print the result to see what it decided.

        Parameters
        ----------
        sample : frame, or list of dicts
            Without the labels.
        **overrides
            Any parameters of `Features`. A list of fields, such as ``categories=["shop"]``,
            decides those fields and leaves the others to be inferred; an empty one means none.

        Examples
        --------
        >>> rows = [
        ...     {"id": n, "zip": f"0{n % 7}150", "joined": f"2024-03-{n % 28 + 1:02}", "age": n % 9}
        ...     for n in range(100)
        ... ]
        >>> Features.infer(rows)
        Features(categories=('zip',), dates=('joined',), ignore=('id',), fold_categories=True)
        """
        given = cls(**overrides)
        inferred = import_late("winnowkit.base.inference").parameters_for(sample, given, overrides)
        return cls(**{"fold_categories": True} | overrides | inferred)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
