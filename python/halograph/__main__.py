"""The `halograph` command, which a wheel keeps beside the module."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # which Python ignores, and the command would too
    os.execv(Path(__file__).parent / "bin" / "halograph", ["halograph", *sys.argv[1:]])


if __name__ == "__main__":
    main()
