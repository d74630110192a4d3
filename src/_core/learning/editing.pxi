"""Taking features or classes out of a model's saved state. Each part does its own share."""


def pruned_state(Model model, dict state, kept):
    """With only the features numbered in `kept`, which is sorted."""
    cdef Schema schema = model.predictor.schema
    numbers = np.full(schema.width_in(state), -1)
    numbers[kept] = np.arange(len(kept))
    return (
        state | schema.pruned(state, kept) | Standardizer.renumbered(state, numbers)
        | model.rule.scorer.pruned(state, kept) | model.rule.pruned(state, kept)
    )


def features_in_use(Model model, dict state):
    """Those that a stored vector has, or that have statistics, and the columns of tables."""
    cdef Schema schema = model.predictor.schema
    used = np.zeros(schema.width, bool)
    for features in (
        schema.column_features(), *Standardizer.features_in(state),
        *model.rule.scorer.features_in(state), *model.rule.features_in(state),
    ):
        used[features] = True
    return np.flatnonzero(used)


def state_with_classes(Model model, dict state, codes, bint keeps_apart):
    """With only these classes. With `keeps_apart`, two that remain do not share an output."""
    state = state | model.rule.scorer.with_outputs(state, codes)
    return (
        state | model.rule.with_outputs(state, codes)
        | model.encoder.with_codes(state, codes, keeps_apart)
        | Calibrator.with_outputs(state, codes) | ClassBalance.with_codes(state, codes)
    )
