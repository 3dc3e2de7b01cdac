"""The `ordrank` command."""

import signal
import sys

from ._engine import command


def main() -> None:
    # The command handles Ctrl-C by itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command(["ordrank", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
