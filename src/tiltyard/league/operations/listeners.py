from tiltyard.league import hooks
from tiltyard.league.entries import bundles


@hooks.tidying_worker.register
def tidy_cache() -> None:
    bundles.tidy_cache()
