import os

from support import OWN

ENGINE = "django.db.backends.postgresql"
DATABASES = {
    "default": {"ENGINE": ENGINE, "NAME": OWN},
    "shared": {"ENGINE": ENGINE, "NAME": os.environ["PGDATABASE"]},
}
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "shop"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SECRET_KEY = "throw-away"
