"""The `gainsmith` command, which here reads ROOT files too."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the process's command line, and gives its exit status."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["gainsmith", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
