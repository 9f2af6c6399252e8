"""`python exec_with_death_signal.py PARENT_PID PROGRAM...` execs PROGRAM, which Linux kills when the parent exits.

`preexec_fn` would need a true fork, which is slow in a large process and unsafe in one with threads.
"""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() == int(sys.argv[1]):
        os.execv(sys.argv[2], sys.argv[2:])
