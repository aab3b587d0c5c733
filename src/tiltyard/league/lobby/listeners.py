from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver

from tiltyard.league.accounts import hooks as account_hooks
from tiltyard.league.accounts.inbox import notices_about
from tiltyard.league.accounts.models import User
from tiltyard.league.lobby import standing
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.play import hooks as play_hooks

play_hooks.game_ended.register(standing.note_ending)


@receiver(post_delete, sender=Challenge)
def take_back_notice(instance: Challenge, **_: object) -> None:
    notices_about(instance).delete()


@account_hooks.deleting_account.register
def leave_lobby(user: User) -> None:
    Challenge.objects.filter(Q(entry__entrant__user=user) | Q(opponent__entrant__user=user)).delete()
    Standing.objects.filter(entry__entrant__user=user).delete()
