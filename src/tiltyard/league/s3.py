"""django-storages' S3, failing as a folder does: with OSError, and soon."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from tiltyard.files import MB


def _as_a_folder(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def translated(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise OSError(f"S3: {error}") from error

    return translated


class Storage(S3Storage):  # type: ignore[misc]
    # Anything larger is spooled to disk.
    max_memory_size = 8 * MB
    client_config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 3},
        # Many compatible servers do not know the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )

    _save = _as_a_folder(S3Storage._save)
    delete = _as_a_folder(S3Storage.delete)
    exists = _as_a_folder(S3Storage.exists)
    listdir = _as_a_folder(S3Storage.listdir)
    size = _as_a_folder(S3Storage.size)
    get_modified_time = _as_a_folder(S3Storage.get_modified_time)

    @_as_a_folder
    def _open(self, name: str, mode: str = "rb") -> Any:
        file = super()._open(name, mode)
        # Downloads it now, so that a failure is not left for the first read.
        file.seek(0)
        return file
