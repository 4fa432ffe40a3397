"""The entry that the tests run in children, and a small grader that takes jobs on its input."""

import json
import sys
from contextlib import ExitStack


def execute(request, channel):
    def error_of(code):
        try:
            exec(code, names)
        except Exception as error:
            channel.send(f"{type(error).__name__}: {error}")

    names = {"channel": channel, "error_of": error_of, **request.get("names", {})}
    exec(request["code"], names)


def grade_from_standard_input():
    from autograder.sandbox import Limits, Sandbox

    sandboxes = {}
    with ExitStack() as stack:
        for line in sys.stdin:
            options, request, limits = json.loads(line)
            key = str(options)
            if key not in sandboxes:
                opened = Sandbox("sandbox_entry:execute", **{"choice": "native"} | options)
                sandboxes[key] = stack.enter_context(opened)
            messages = []
            ending = sandboxes[key].run(request, Limits(**limits), messages.append)
            print(json.dumps([ending, messages]), flush=True)


if __name__ == "__main__":
    grade_from_standard_input()
