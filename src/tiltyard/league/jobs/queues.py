"""The queues, and what orders the jobs in them."""

from enum import IntEnum, StrEnum


class Queue(StrEnum):
    GAMES = "games"
    VALIDATION = "validation"
    ANALYSIS = "analysis"
    SERVING = "serving"
    # Light work that needs no core of its own: mail, downloads, pairing, clean-up.
    CHORES = "chores"
    # Games that give up their core to any other work, and so must not hold a place in another queue.
    BACKGROUND = "background"


CORE_QUEUES = (Queue.GAMES, Queue.VALIDATION, Queue.ANALYSIS, Queue.SERVING)
# Those whose work runs entrants' code.
ENTRANT_QUEUES = (Queue.GAMES, Queue.VALIDATION, Queue.SERVING)


class Service(StrEnum):
    """Another's server, which may fall silent while a job waits for it."""

    MAIL = "mail"
    HUB = "hub"


class Priority(IntEnum):
    """The lowest goes first. The queues that need cores share one order."""

    LIVE = 10
    NORMAL = 100
    BULK = 1000
    # Games that count for nothing.
    SPARE = 2000
