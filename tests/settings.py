"""The real settings, on a throwaway data folder. CLEARBAYES_TEST_SERVERS=1 adds PostgreSQL and Redis."""

import atexit
import os
import shutil
import tempfile

from tests.support import servers

for name in [name for name in os.environ if servers.is_site_setting(name)]:
    del os.environ[name]
folder = os.environ["CLEARBAYES_DATA_DIR"] = tempfile.mkdtemp(prefix="clearbayes-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)
# On tiny data, more threads only spin on cores that other tests need.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["POLARS_MAX_THREADS"] = "1"
os.environ["CLEARBAYES_ENCODER"] = "off"  # a test that needs one uses tests.support.encoders
if servers.WANTED:
    os.environ["DATABASE_URL"] = servers.shared_postgres().new_database()
    os.environ["REDIS_URL"] = servers.shared_redis().new_database()

from nbsite.settings import *  # noqa: E402, F403
from nbsite.settings import DATABASES  # noqa: E402

if not servers.WANTED:
    DATABASES["default"]["TEST"] = {"NAME": f"{folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client lists all the static files first
