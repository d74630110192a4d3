"""Names in a saved state. A snapshot's has the hash table too, and is used where it lies."""

cdef Py_ssize_t NAMES_BETWEEN_PAUSES = 1 << 14


cdef dict names_state(tuple arrays):
    return {"name_bytes": arrays[0], "name_starts": arrays[1]}


def state_of_names(names):
    """From a list."""
    cdef Vocabulary vocabulary = Vocabulary()
    require({type(name) for name in names} <= {str, int} and len(set(names)) == len(names), "names")
    vocabulary.extend(names)
    return names_state(vocabulary.arrays(vocabulary.count))


cdef Vocabulary saved_names(dict state):
    """Those of a sound state, in place. They can be read by index, but not searched."""
    cdef Vocabulary names = Vocabulary()
    names.text_region = adopted(np.require(state["name_bytes"], requirements=["C", "A"]))
    names.starts_region = adopted(np.require(state["name_starts"], requirements=["C", "A"]))
    names.text, names.starts = names.text_region.data + WORD, <uint32_t*>names.starts_region.data
    names.count = len(state["name_starts"]) - 1
    return names


cdef Vocabulary restored_names(dict state):
    text = read_array(state, "name_bytes", np.uint8, (None,), INFINITY)
    starts = read_array(state, "name_starts", np.uint32, (None,), INFINITY)
    require(len(starts) > 0 and starts[0] == 0, "names")
    require(int(starts[len(starts) - 1]) + WORD == len(text), "names")
    cdef Vocabulary names = saved_names(state)
    cdef bint is_sound
    with nogil:
        is_sound = _are_names(names)
    require(is_sound, "names")
    if "name_slots" not in state:
        return chosen_names(names, None)
    require(state.get("frozen") is True, "name_slots")
    shape = slots_for(names.count), 2
    names.table = HashTable(adopted(read_array(state, "name_slots", np.uint32, shape, INFINITY)))
    names.seed, names.table.count = read_count(state, "name_seed"), names.count
    with nogil:
        is_sound = _has_sound_slots(names.table)
    require(is_sound, "name_slots")
    return names


cdef bint _are_names(Vocabulary names) noexcept nogil:
    """Whether each lies within the text. Any that is not UTF-8 is an error when it is shown."""
    cdef Py_ssize_t index
    cdef bint descends = False
    for index in range(names.count):
        descends |= names.starts[index] > names.starts[index + 1]
    return not descends


cdef bint _has_sound_slots(HashTable table) noexcept nogil:
    """Whether every search ends, and reads only names that there are."""
    cdef Py_ssize_t place, n_full = 0
    cdef uint32_t number, highest = 0
    for place in range(table.n_slots):
        number = table.slots[place].number
        highest, n_full = max(highest, number), n_full + (number != 0)
    return highest == n_full == table.count


cdef dict packed_names(dict state):
    """The hash table to go with a state's names.

    The seed comes from the names themselves, so that equal models make equal files, and yet nobody
    knows it in time to choose names that collide.
    """
    cdef Vocabulary names = saved_names(state)
    cdef HashTable table = _empty_table(names.count)
    cdef Name text = Name(names.text, names.starts[names.count])
    with nogil:
        names.seed = 0x243F6A8885A308D3ULL
        names.seed = (names.hash(text) | 1ULL << 32) * 0x9E3779B97F4A7C15ULL >> 2
        names._fill(table, names.count)
    return {"name_slots": table.region.view((table.n_slots, 2), np.uint32), "name_seed": names.seed}


cdef list as_list(Vocabulary names):
    """Nothing may change them meanwhile."""
    cdef Py_ssize_t index
    cdef list decoded = []
    for index in range(names.count):
        decoded.append(decode_name(names.name(index)))
        if index % NAMES_BETWEEN_PAUSES == NAMES_BETWEEN_PAUSES - 1:
            pause()
    return decoded


cdef Vocabulary chosen_names(Vocabulary names, kept):
    """A new vocabulary, of the names at these indices, or with None of all of them."""
    order = np.arange(names.count) if kept is None else np.ascontiguousarray(kept, np.intp)
    cdef const cnp.npy_intp* indices = <cnp.npy_intp*>cnp.PyArray_DATA(order)
    cdef Vocabulary chosen = Vocabulary()
    cdef Py_ssize_t k, size = 0, count = len(order)
    cdef Name name
    with nogil:
        for k in range(count):
            size += names.name(indices[k]).size
    cdef char* text = chosen.text_region.reserve(WORD + size) + WORD
    cdef uint32_t* starts = <uint32_t*>chosen.starts_region.reserve((count + 1) * sizeof(uint32_t))
    chosen.text, chosen.starts, chosen.count = text, starts, count
    chosen.table = _empty_table(count)
    with nogil:
        for k in range(count):
            name = names.name(indices[k])
            memcpy(text + starts[k], name.data, name.size)
            starts[k + 1] = starts[k] + name.size
        chosen._fill(chosen.table, count)
    require(chosen.table.count == count, "names")
    return chosen
