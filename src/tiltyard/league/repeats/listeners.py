from tiltyard.league.accounts import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.repeats.models import Receipt


@hooks.deleting_account.register
def forget_answers(user: User) -> None:
    Receipt.objects.filter(user_id=user.pk).exclude(answer="").delete()
