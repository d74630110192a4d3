"""Every learner, by the name that model files and the command line use."""

import winnowkit
from winnowkit._learner import REGISTERED

for _name in winnowkit._LAZY_LEARNERS:
    getattr(winnowkit, _name)  # importing a learner registers it

LEARNERS = REGISTERED
