from django.db.models import Q

from tiltyard.league import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.lobby import standing
from tiltyard.league.lobby.models import Challenge, Standing

hooks.game_ended.register(standing.note_ending)


@hooks.deleting_account.register
def leave_lobby(user: User) -> None:
    Challenge.objects.filter(Q(entry__entrant__user=user) | Q(opponent__entrant__user=user)).delete()
    Standing.objects.filter(entry__entrant__user=user).delete()
