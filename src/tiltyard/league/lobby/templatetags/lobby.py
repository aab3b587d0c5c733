from django import template

from tiltyard.league.lobby import challenges

register = template.Library()
register.filter("may_rematch", challenges.may_rematch)
