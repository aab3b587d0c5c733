"""Whose fault it was. The type is chosen where the fault is seen, and decides the consequence."""


class TiltyardError(Exception):
    """A failure whose message is written for a person: the cause, and the fix if there is one."""


class InputError(TiltyardError):
    """A bad argument, rule set, position or book."""


class RefusedError(TiltyardError):
    """A submission that cannot be accepted as it is."""


class PlatformFault(TiltyardError):
    """Our failure. It cancels the game and never costs anyone a point."""


class Outage(PlatformFault):
    """A cluster or its node was lost, or has no room for the work. The same work may well succeed later."""
