"""Starting, waiting for and stopping the operator's model server."""

from tiltyard.arena.serving.host import serving
from tiltyard.arena.serving.settings import ServerSettings, load_server

__all__ = ["ServerSettings", "load_server", "serving"]
