"""Django's settings, derived from the operator's. Importing this module writes nothing."""

import os
import secrets
from typing import Any
from urllib.parse import urlsplit

from tiltyard.files import MB
from tiltyard.league import services
from tiltyard.league.config import SiteConfig, data_dir, load_config
from tiltyard.reports import STATIC as REPORTS_STATIC

SITE: SiteConfig = load_config()
DATA_DIR = data_dir()

_key_file = DATA_DIR / "secret-key"
SECRET_KEY = os.environ.get("TILTYARD_SECRET_KEY") or (
    _key_file.read_text().strip() if _key_file.exists() else secrets.token_urlsafe(50)
)
DEBUG = False

INSTALLED_APPS = [
    "tiltyard.league.accounts",
    "tiltyard.league.jobs",
    "tiltyard.league.catalogue",
    "tiltyard.league.identity",
    "tiltyard.league.entries",
    "tiltyard.league.play",
    "tiltyard.league.lobby",
    "tiltyard.league.shiri",
    "tiltyard.league.hub",
    "tiltyard.league.gladiator",
    "tiltyard.league.watch",
    "tiltyard.league.reviews",
    "tiltyard.league.events",
    "tiltyard.league.language_models",
    "tiltyard.league.community",
    "tiltyard.league.manual",
    "tiltyard.league.api",
    "tiltyard.league.repeats",
    "tiltyard.league.operations",
    "tiltyard.league.design",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.github",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "tiltyard.league.security.ContentPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "tiltyard.league.repeats.middleware.OnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "tiltyard.league.accounts.middleware.ActivityMiddleware",
    "tiltyard.league.accounts.middleware.NulInPathMiddleware",
]

ROOT_URLCONF = "tiltyard.league.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
FORM_RENDERER = "tiltyard.league.design.forms.Renderer"

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "site.sqlite3",
        "OPTIONS": {
            # A transaction that begins by reading cannot wait for the write lock, so each takes it at once.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            # Without secure_delete, a deleted account would stay in the file's free pages.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
        },
    }
}
if SITE.database_url.get_secret_value():
    DATABASES["default"] = services.postgresql(SITE)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Each process has its own, so it holds only what can be made again.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 50_000, "CULL_FREQUENCY": 10},
    }
}

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "tiltyard.league.folder.Storage",
        "OPTIONS": {"location": DATA_DIR / (SITE.storage_dir or "storage"), "file_permissions_mode": 0o600},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if SITE.s3.bucket:
    STORAGES["default"] = services.s3(SITE.s3)
STATIC_URL = "/static/"
STATICFILES_DIRS = [REPORTS_STATIC]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600

# Any request may be this large. Only a path that ends in /upload may carry `limits.upload_mb`.
DATA_UPLOAD_MAX_MEMORY_SIZE = 1 * MB
DATA_UPLOAD_MAX_NUMBER_FILES = 4
FILE_UPLOAD_MAX_MEMORY_SIZE = 1 * MB

TIME_ZONE = "UTC"
USE_I18N = False
LANGUAGE_CODE = "en-gb"

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/lobby/"
ACCOUNT_ADAPTER = "tiltyard.league.accounts.adapter.AccountAdapter"
ACCOUNT_FORMS = {
    "login": "tiltyard.league.accounts.forms.LoginForm",
    "signup": "tiltyard.league.accounts.forms.SignupForm",
}
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if SITE.smtp.host else "none"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = EMAIL_SUBJECT_PREFIX = f"[{SITE.site_name}] "
ACCOUNT_USERNAME_VALIDATORS = "tiltyard.league.accounts.names.USERNAME_VALIDATORS"
# accounts/guessing.py has these.
ACCOUNT_RATE_LIMITS = False
SOCIALACCOUNT_ADAPTER = "tiltyard.league.hub.sign_in.GuestAdapter"
SOCIALACCOUNT_EMAIL_REQUIRED = False
SOCIALACCOUNT_EMAIL_VERIFICATION = "none"
SOCIALACCOUNT_QUERY_EMAIL = True
SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SOCIALACCOUNT_PROVIDERS = {"github": {"GITHUB_URL": SITE.github.url}} if SITE.github.url else {}

EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if SITE.smtp.host else 'dummy'}.EmailBackend"
EMAIL_HOST = SITE.smtp.host
EMAIL_PORT = SITE.smtp.port
EMAIL_HOST_USER = SITE.smtp.username
EMAIL_HOST_PASSWORD = SITE.smtp.password.get_secret_value()
EMAIL_USE_TLS = SITE.smtp.security == "starttls"
EMAIL_USE_SSL = SITE.smtp.security == "tls"
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = SITE.smtp.sender or SITE.support_email or "tiltyard@localhost"

# Hosts and HTTPS

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
# Origins, other than our own, that a form may lead to.
FORM_ACTION_ORIGINS = [SITE.hub.endpoint] if SITE.hub.client_id else []
if SITE.public_url:
    ALLOWED_HOSTS.append(str(urlsplit(SITE.public_url).hostname))
    CSRF_TRUSTED_ORIGINS = [SITE.public_url]
    ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https"
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(SITE.public_url).netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    # Subdomains and the browsers' preload list are for the domain's owner to decide, not for one site on it.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "tiltyard.league.security.OneLineFormatter"},
        "json": {"()": "tiltyard.league.logs.JsonFormatter"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": SITE.log_format}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "tiltyard": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
