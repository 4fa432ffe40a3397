"""The program of an unconfined child: `spawned_main SOCKET ENTRY`."""

import os
import socket
import sys
import threading

from autograder.sandbox import serving


def _exit_with_grader(lifeline: int) -> None:
    os.read(lifeline, 1)  # The grader never writes, so this returns when it has gone.
    os._exit(1)


def main() -> None:
    descriptor, entry = sys.argv[1:]
    connection = socket.socket(fileno=int(descriptor))
    function = serving.load(entry)
    threading.Thread(target=_exit_with_grader, args=[os.dup(0)], daemon=True).start()
    serving.serve(function, connection)


if __name__ == "__main__":
    main()
