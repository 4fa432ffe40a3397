"""An edit of a listing, and the kinds of slip that an edit can reveal."""

from enum import StrEnum
from typing import NamedTuple

from mfrl_utils.checks.explanation.listing import Line, Listing
from mfrl_utils.checks.explanation.result import Place


class Slip(StrEnum):
    """What the student is told about a line. None of these says what to write."""

    OPERATOR = "An operator here is not the right one."
    ASSIGNMENT = "Should this replace the old value, add to it, or change it in another way?"
    ORDER = "Two things here are the wrong way round."
    GROUPING = "The terms here are grouped wrongly. Check what each factor or power applies to."
    NAME = "This uses the wrong variable or value."
    CONSTANT = "A constant here has the wrong value."
    OFF_BY_ONE = "A count, an index or a bound here is off by one."
    SIGN = "Something here has the wrong sign, or is the complement of what is needed."
    EXTRA = "This does something that it should not: a term, factor, index or call too many."
    FACTOR = "A factor or a power is missing here."
    TERM = "A term is missing here."
    FUNCTION = "This calls the wrong function, or calls it in the wrong way."
    INDEX = "An index or a slice here picks the wrong entries."
    SHAPE = "An array here has the wrong shape or direction, or is reduced along the wrong axis."
    SHARED = "This shares an array or a list where it needs one of its own."
    TYPE = "The numbers here are of the wrong type: whole numbers cannot hold fractions."
    CONDITION = "A condition here is true in the wrong cases."
    SPECIAL_CASE = "This is right in some cases only. Others need to be treated differently."
    LOOP = "This loop runs over the wrong things, or in the wrong order."
    JUMP = "This leaves the loop, or goes on with it, when it should not."
    PLACE = "This statement is in the wrong place: check its indentation, and what runs before it."
    NEEDLESS = "This statement spoils the result."
    DISCARDED = "What this computes is not kept, or what is kept is not what it computes."
    REUSED = "This gives a new value to a name whose old value is still needed."
    MISSING = "A statement is missing near this line."
    UNKNOWN = "The fault is most likely here."


class Edit(NamedTuple):
    slip: Slip
    cost: float
    """How unlikely the slip is. Edits are tried in tiers: from 1, from 2 and from 3."""
    place: Place
    changes: dict[int, list[Line]]
    """For some indices into the listing, the lines that take that line's place."""

    def applied(self, listing: Listing) -> list[Line]:
        return [new for k, line in enumerate(listing) for new in self.changes.get(k, [line])]
