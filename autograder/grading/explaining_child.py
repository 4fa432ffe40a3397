"""What explains an answer in the confined process. It is sent no hidden case.

The request is as for `child.py`, with the visible `key` in place of the calls, and the `status`
that the answer was graded with. It sends one observation, whose value is the explanation, or
None if the answer does not fail here as it did then.
"""

import math
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from autograder.grading.child import run_statements, with_stand_ins
from autograder.grading.stand_in_calls import stand_in
from mfrl_utils.checks.explanation.explain import explain
from mfrl_utils.checks.explanation.listing import Answer
from mfrl_utils.checks.observation import Observation, TimeUp, observe
from mfrl_utils.checks.packing import unpack
from mfrl_utils.checks.verdict import Key, decide
from mfrl_utils.checks.watchdog import Watchdog

if TYPE_CHECKING:
    from autograder.sandbox import Channel

CHECK_SECONDS = 2.0


class _CountingChannel:
    def __init__(self, channel: "Channel") -> None:
        self._channel, self.questions = channel, 0

    def ask(self, message: Any) -> Any:
        self.questions += 1
        return self._channel.ask(message)


def main(request: dict[str, Any], channel: "Channel") -> None:
    key: Key = unpack(request["key"])
    observations, explanation = [], None
    with Watchdog() as watchdog:
        namespace = run_statements(request, channel, watchdog)
        limit = watchdog.limit(CHECK_SECONDS)
        with suppress(TimeUp, KeyError), with_stand_ins(request, channel, namespace), limit:
            for trial in key.trials:
                observations.append(observe(namespace[key.function], trial.call))
                if observations[-1].error == "TimeUp":
                    break
    if observations and decide(key, observations).status in (request["status"], "passed"):
        counting: Any = _CountingChannel(channel)
        stand_ins = {name: stand_in(name, counting) for name in request["stand_ins"]}
        answer = Answer(key.function, namespace, stand_ins, lambda: counting.questions)
        # Only its work bounds the search, so that a busy machine gives the same feedback.
        explanation = asdict(explain(key, answer, observations, math.inf))
    channel.send({"seen": vars(Observation(explanation))})
