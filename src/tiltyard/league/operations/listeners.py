from tiltyard.league.entries import bundles
from tiltyard.league.jobs import hooks


@hooks.tidying_worker.register
def tidy_cache() -> None:
    bundles.tidy_cache()
