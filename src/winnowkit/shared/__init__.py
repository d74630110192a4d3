"""One model for many processes. docs/workers.md is the guide.

The same examples in the same order give the same model, so a shared model is a function of its
journal. Workers only append to that. Whichever holds the folder's lock is the *leader*: it learns
from the journal, and publishes snapshots that every worker maps.

    learn_one -> check -> journal -> leader -> snapshot file -> every worker's predict_one
                                       |
                                       +-> checkpoint, behind which the journal is trimmed

A checkpoint holds the model and its place in the journal in one file. So when the leader dies, the
next starts from there, and learns each later entry once. Machines that share a journal each have a
leader, and need no election, since they all compute the same function.
"""
