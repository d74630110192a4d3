"""Pruning and averaging the saved states of weight tables. A first row holds the intercepts."""


cdef dict _pruned(WeightTable table, dict state, kept):
    rows = np.append(0, kept + 1)
    return {name: state[name][rows] for name in table.array_names}


cdef dict _with_outputs(WeightTable table, dict state, outputs):
    cdef FeatureArray array
    changed = {"missed_rounds": state["missed_rounds"][outputs]} if "missed_rounds" in state else {}
    for array in table.declared:
        changed[array.name] = state[array.name][:, slice(None) if array.is_shared else outputs]
    return changed


cdef dict _merged(WeightTable table, list states, list placements, list amounts, dict start):
    check_same("threshold", [-float(state["initial_intercept"]) for state in states])
    shares = np.divide(amounts, sum(amounts)).tolist()
    merged = {name: states[0][name] for name in SCALARS}

    def placed(FeatureArray array):
        for state, placement in zip(states, placements):
            intercept = state["initial_intercept"] if array.name == "weights" else array.initial
            yield _placed(array, state[array.name], placement, intercept)

    weights = _weighted_mean(placed(table.declared[0]), shares, None)
    if "lags" in states[0]:
        # Predictions use weights - weighted_updates / G(T), and that must be the mean too.
        totals = [state["total_age_weight"] for state in states]
        n_rounds = sum([s * t / state["age_weight"] for s, t, state in zip(shares, totals, states)])
        factors = [share * n_rounds / (total or 1) for share, total in zip(shares, totals)]
        weighted_updates = _weighted_mean(placed(WEIGHTED_UPDATES), factors, None)
        merged.update(lags=weighted_updates, age_weight=1.0, total_age_weight=n_rounds)
    if start is not None:
        moved, merged["movers"] = _mean_of_moved(states, amounts, start["weights"])
        if "lags" in merged:  # so that the average stays as it is
            merged["lags"] = weighted_updates + (moved - weights) * n_rounds
        weights = moved
    merged["weights"] = weights
    for array in table.declared:
        if array.name in states[0] and array.name not in merged:
            merged[array.name] = array.merge(placed(array), shares, weights)
    return merged


cdef object _placed(FeatureArray array, values, placement, double initial_intercept):
    """In the merged model's layout. What this model never saw is in its initial state."""
    if placement.is_identity:
        return values
    outputs, signs = placement.outputs, placement.signs
    if array.is_shared:
        outputs, signs = np.zeros_like(outputs[:1]), np.full(len(outputs[:1]), values.shape[1])
    placed = np.full((1 + placement.width, len(outputs)), array.initial)
    placed[0] = initial_intercept
    known = np.flatnonzero(signs)
    signs = signs if array.is_signed else np.abs(signs)
    rows = np.append(0, placement.features + 1)
    placed[np.ix_(rows, known)] = values[:, outputs[known]] * signs[known]
    return placed


cdef tuple _mean_of_moved(list states, list amounts, start):
    """Each weight's mean over the models that moved it from `start`, and those models' amounts.

    A state that is itself such a mean carries its amounts, so means can be taken in a tree.
    """
    totals, movers = np.zeros((2, *start.shape))
    for state, amount in zip(states, amounts):
        moved = state["movers"] if "movers" in state else (state["weights"] != start) * amount
        totals += moved * state["weights"]
        movers += moved
    return np.divide(totals, movers, out=start.copy(), where=movers > 0), movers


cdef dict _discounted(dict state, double factor):
    state = {key: value for key, value in state.items() if key != "movers"}
    return (
        state | {key: state[key] * factor for key in ("lags", "total_age_weight") if key in state}
    )
