from typing import Any

from tiltyard.league.accounts import hooks
from tiltyard.league.accounts.models import User


@hooks.exporting_account.register
def export_tokens(user: User) -> dict[str, Any]:
    return {
        "api_tokens": [
            {"name": token.name, "created_at": token.created_at.isoformat()} for token in user.tokens.all()
        ]
    }
