"""Django's settings. docs/deployment.md lists the environment variables that change them."""

import os
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.http.request import split_domain_port
from django.utils.csp import CSP

from replab.home import home_folder, kept_secret_key
from replab_core.errors import UserError


def _listed(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def _whole_number(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip()
    if text and not text.isdecimal():
        raise UserError(f"{variable} is a whole number, unlike “{text}”.")
    return int(text or default)


def _amount(variable: str, default: float) -> float:
    text = os.environ.get(variable, "").strip()
    if text and not text.replace(".", "", 1).isdecimal():
        raise UserError(f"{variable} is a number such as {default}, unlike “{text}”.")
    return float(text or default)


REPLAB_HOME = home_folder()
REPLAB_SCRATCH = REPLAB_HOME / "scratch"
REPLAB_SCRATCH.mkdir(exist_ok=True)
REPLAB_CACHE = REPLAB_HOME / "cache"
REPLAB_FEATURE_CACHE_BYTES = int(_amount("REPLAB_FEATURE_CACHE_GB", default=50) * 2**30)
REPLAB_MAX_UPLOAD_BYTES = 20 * 2**30

DEBUG = False
SECRET_KEY = os.environ.get("REPLAB_SECRET_KEY") or kept_secret_key(REPLAB_HOME)
ROOT_URLCONF = "replab.urls"
TIME_ZONE = os.environ.get("REPLAB_TIME_ZONE") or "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "replab_jobs",
    "replab_accounts",
    "replab_datasets",
    "replab_ml",
    "replab_annotator",
    "replab_frontend",
]

MIDDLEWARE = [
    "replab_frontend.middleware.ProxyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "replab_frontend.middleware.requester_middleware",
    "django_htmx.middleware.HtmxMiddleware",
    "replab_frontend.middleware.vary_middleware",
    "replab_frontend.middleware.SignInRequiredMiddleware",
    "replab_frontend.middleware.RequestGuardMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "replab_frontend.middleware.UserErrorMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "replab_frontend.templatetags.replab",
                "django.contrib.humanize.templatetags.humanize",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

# Database

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": REPLAB_HOME / "replab.sqlite3"}
if _url := os.environ.get("DATABASE_URL"):
    _database = dict(dj_database_url.parse(_url))
_database |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if _database["ENGINE"].endswith("sqlite3"):
    # secure_delete leaves nothing of an erased row in the file.
    # IMMEDIATE makes a writer wait its turn at BEGIN, rather than fail half way through.
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
DATABASES = {"default": _database}

# Files

_files: dict[str, Any] = {
    "BACKEND": "replab_datasets.storage.AtomicFolderStorage",
    "OPTIONS": {"location": os.environ.get("REPLAB_FILES") or REPLAB_HOME / "files"},
}
if _bucket := os.environ.get("REPLAB_S3_BUCKET"):
    _files = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": os.environ.get("REPLAB_S3_ENDPOINT") or None,
            "region_name": os.environ.get("AWS_REGION") or None,  # boto3 reads only AWS_DEFAULT_REGION
            # Otherwise a link to Amazon is signed for its global host, which newer regions do not answer.
            "addressing_style": None if os.environ.get("REPLAB_S3_ENDPOINT") else "virtual",
            "max_memory_size": 8 * 2**20,  # a larger file is spooled to disk
            "signature_version": "s3v4",
            "querystring_expire": 3600,
        },
    }
STORAGES = {
    "default": _files,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_HANDLERS = ["replab_accounts.uploads.UploadHandler"]
FILE_UPLOAD_TEMP_DIR = REPLAB_SCRATCH
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0  # names carry no hash, so browsers must ask again after an upgrade

# Jobs

JOBS_CELERY_APP = "replab.celery.app"
JOBS_BROKER_URL = os.environ.get("REPLAB_BROKER_URL") or "filesystem://localhost"
JOBS_ORPHANED_AFTER = timedelta(seconds=_amount("REPLAB_ORPHANED_AFTER_SECONDS", default=60))
JOBS_MAX_WAITING = _whole_number("REPLAB_MAX_WAITING_JOBS", default=1000)

# Accounts and security

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "dashboard"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
AXES_FAILURE_LIMIT = "replab_accounts.lockout.failure_limit"
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
# Cookies ignore the port, so the usual names would clash with other Django apps on this host.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "replab_session", "replab_csrf"

_media_hosts = [CSP.SELF, "blob:"]
if _bucket:
    _media_hosts += _listed("REPLAB_S3_ENDPOINT") or ["https://*.amazonaws.com"]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "connect-src": _media_hosts,
    "img-src": [*_media_hosts, "data:"],
    "media-src": _media_hosts,
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

# The public address, and proxies

REPLAB_URL = os.environ.get("REPLAB_URL", "").strip().rstrip("/").lower()
_public = urlsplit(REPLAB_URL)
if REPLAB_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise UserError(f"REPLAB_URL is an address such as https://replab.example.org, unlike “{REPLAB_URL}”.")
_is_https = _public.scheme == "https" or os.environ.get("REPLAB_HTTPS") == "1"
_public_name, _ = split_domain_port(_public.netloc)
REPLAB_OTHER_HOSTS = [name for name in _listed("REPLAB_ALLOWED_HOSTS") if name != _public_name]
_names = [name for name in (_public_name, *REPLAB_OTHER_HOSTS) if name]
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *_names]
_exact_names = [name for name in _names if not name.startswith((".", "*"))]
if _is_https and _exact_names and not REPLAB_URL:
    REPLAB_URL = f"https://{_exact_names[0]}"
CSRF_TRUSTED_ORIGINS = [f"{'https' if _is_https else 'http'}://{name}" for name in _exact_names]
CSRF_TRUSTED_ORIGINS += [REPLAB_URL] if REPLAB_URL else []
# RepLab itself speaks only plain HTTP, so HTTPS means that there is a proxy.
REPLAB_PROXIES = _whole_number("REPLAB_PROXIES", default=1 if _is_https else 0)

if _is_https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "replab_accounts.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "replab_accounts.api.base.CheckedJson",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "replab_accounts.api.base.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "replab_accounts.api.base.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "replab_accounts.api.errors.handle_error",
    "URL_FORMAT_OVERRIDE": None,  # `format` is a release's format here
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "RepLab",
    "DESCRIPTION": "Send `Authorization: Token …`. Make a token on your account page.",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "ClipState": "replab_datasets.models.ClipState",
        "JobState": "replab_jobs.models.JobState",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
