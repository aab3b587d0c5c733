from django import template
from markupsafe import Markup

from tiltyard.league.play.models import Game
from tiltyard.league.reviews import reviewing
from tiltyard.reports.review.page import game_findings

register = template.Library()
register.filter(reviewing.can_be_reviewed)


@register.filter
def findings(game: Game) -> Markup:
    review = reviewing.review_of(game)
    return game_findings(review, "content") if review else Markup()
