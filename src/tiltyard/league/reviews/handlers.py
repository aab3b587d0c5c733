from tiltyard.league.jobs import pool, stopping
from tiltyard.league.play.records import record_of
from tiltyard.league.reviews import jobs
from tiltyard.league.reviews.models import Review


def _give_up(game_id: int, error: Exception) -> None:
    Review.objects.filter(pk=game_id, status=Review.Status.WAITING).update(status=Review.Status.FAILED)


@jobs.review_game.handler(give_up=_give_up)
def review_game(game_id: int) -> None:
    from tiltyard.reports.review.findings import positions_of
    from tiltyard.work.analysing import PoolAnalyser

    waiting = Review.objects.filter(pk=game_id, status=Review.Status.WAITING)
    if (review := waiting.first()) is None:
        return
    fens = positions_of(record_of(review.game))
    analyser = PoolAnalyser(pool(for_entrants=False), review.depth)
    found = analyser.analyse(fens, cores=[None], stop=stopping)
    evaluations = [[found[fen].centipawns, found[fen].mate, found[fen].line] for fen in fens]
    waiting.update(status=Review.Status.READY, engine=analyser.engine[:100], evaluations=evaluations)
