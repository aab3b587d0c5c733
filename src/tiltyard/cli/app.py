"""The entry point. It imports little, so that helper processes can load while the command does."""

import gc
import os
import sys

from tiltyard.faults import InputError, PlatformFault, RefusedError

EXIT_REFUSED, EXIT_BAD_INPUT, EXIT_PLATFORM_FAULT = 1, 2, 3
_PLAY_AT_ONCE = ("match", "compare")
_ALLOCATIONS_PER_COLLECTION = 50_000
# More than all the imports of a match make.
_ALLOCATIONS_OF_A_START = 150_000


def main() -> None:
    # Collections during the imports, and the last one at exit, slow a short command noticeably.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # So does pydantic's search of every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    arguments = sys.argv[1:]
    is_remote = os.environ.get("TILTYARD_CLUSTER") or any(word.startswith("--cluster") for word in arguments)
    if len(arguments) > 2 and arguments[0] in _PLAY_AT_ONCE and not is_remote:
        gc.set_threshold(_ALLOCATIONS_OF_A_START)
        _give_head_start(usual_sandbox=not any(word.startswith("--sandbox") for word in arguments))
    from tiltyard.cli.commands import build_app
    from tiltyard.cli.terminal import fail

    try:
        build_app(arguments)()
    except RefusedError as error:
        fail(f"Refused: {error}", EXIT_REFUSED)
    except InputError as error:
        fail(f"Error: {error}", EXIT_BAD_INPUT)
    except PlatformFault as error:
        fail(f"Platform fault: {error}", EXIT_PLATFORM_FAULT)
    finally:
        gc.freeze()


def _give_head_start(usual_sandbox: bool) -> None:
    """Each ends by itself if the command never gets to use it."""
    from tiltyard.referee import spawning

    spawning.give_head_start()
    if sys.platform == "linux" and usual_sandbox:
        from tiltyard.sandbox.bubblewrap import guardian_link

        guardian_link.give_head_start()
