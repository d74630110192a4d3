"""Scratch space for one-example calls, which takes more memory than a small model does.

A service may have a model for each of its users. So only those that most recently needed scratch
space keep theirs, and the next takes over from the oldest. A large model always keeps its own.
"""

cdef Py_ssize_t MOST_HOLDERS = 64, LARGE_BYTES = 1 << 18
cdef object holders = deque()  # weak references, the oldest first


cdef int find_scratch(Model model) except -1:
    """For a model that has none. The caller holds its `state_lock`."""
    cdef CallScratch call = None
    holders.append(weakref.ref(model))
    if len(holders) > MOST_HOLDERS:
        call = _taken_from(holders.popleft()())
    # Every weight table uses the same kind.
    if call is not None and type(call.scratch) is Scratch and model.rule.scorer.explains_by_feature:
        call.reader.read_for(model.predictor.schema)
    else:
        call = CallScratch(model.predictor)
    model.call = call
    return 0


cdef CallScratch _taken_from(Model model):
    cdef CallScratch call = None
    if model is not None and model.state_lock.try_acquire():
        try:
            if model.rule.scorer.n_bytes() < LARGE_BYTES:
                call, model.call = model.call, None
        finally:
            model.state_lock.release()
    return call
