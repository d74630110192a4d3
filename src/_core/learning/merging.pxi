"""Merging the saved states of linear models. Each part does its own share."""

# Merged models may differ in these, which do not change what a weight means.
cdef tuple FREE_SETTINGS = ("classes", "class_weight", "limits")


@cython.final
cdef class Placement:
    """Where one model's features and outputs go in a merged model. See `outputs_for`."""

    cdef readonly object features, outputs, signs
    cdef readonly Py_ssize_t width
    cdef readonly bint splits, is_identity

    def __init__(self, tuple features, tuple outputs):
        self.features, self.width = features
        self.outputs, self.signs, self.splits = outputs
        self.is_identity = (
            np.array_equal(self.features, np.arange(self.width))
            and np.array_equal(self.outputs, np.arange(len(self.outputs)))
            and (self.signs == 1).all()
        )


def merged_state(Model model, list states, list amounts, dict start=None):
    """The weighted mean of states of this kind of model, with features and labels matched by name.

    The same arguments always give the same bits. For `start`, see `WeightTable.merged`.
    """
    cdef Schema schema = model.predictor.schema
    cdef TargetEncoder encoder = model.predictor.encoder
    settings = [state["settings"] for state in states]
    for name in settings[0]:
        if name not in FREE_SETTINGS:
            check_same(name, [own[name] for own in settings])
    merged = {"settings": settings[0], "frozen": states[0]["frozen"]}
    merged |= schema.merged(states) | encoder.merged(states)
    encoder = encoder.restored(merged)
    if "classes" in settings[0]:
        declared = all([own["classes"] is not None for own in settings])
        merged["settings"] = (
            settings[0] | {"classes": encoder.classes.tolist() if declared else None}
        )

    placements = [
        Placement(schema.positions(state, merged), encoder.restored(state).outputs_for(encoder))
        for state in states
    ]
    shares = np.divide(amounts, sum(amounts)).tolist()
    scales, rescalings = Standardizer.merged(states, placements, shares)
    if scales:
        states = [model.rule.rescaled(*pair) for pair in zip(states, rescalings)]
    merged |= model.rule.scorer.merged(states, placements, amounts, start)
    merged |= model.rule.merged(states, shares) | Counters.merged(states, shares)
    return merged | scales | Calibrator.merged(states, placements, shares)
