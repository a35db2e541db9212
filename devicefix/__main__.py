"""`python -m devicefix`"""

import os
import sys

if __name__ == "__main__":
    # Python puts the current folder first, where the project's `git.py` would run in GitPython's
    # place.
    if sys.path[0] in ("", os.getcwd()):
        del sys.path[0]

    from .cli.start import start

    start()
