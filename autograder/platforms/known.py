"""The platforms. To add one, write its module and list it here."""

from .blackboard import Blackboard
from .brightspace import Brightspace
from .canvas import Canvas
from .itslearning import Itslearning
from .moodle import Moodle, MoodleGradebook

# Where two fit equally well, the earlier one is taken.
DOWNLOADS = (Moodle(), Brightspace(), Canvas(), Blackboard(), Itslearning())
GRADEBOOKS = (Moodle(), Canvas(), Brightspace(), Blackboard(), MoodleGradebook())


def reports_lateness(platform: str) -> bool:
    """Whether this platform's downloads say which work is late, though not when it came."""
    return any(known.flags_late_work for known in DOWNLOADS if known.name == platform)
