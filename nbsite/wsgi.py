import gc
import os

from django.conf import settings
from django.core import signals
from django.core.cache import close_caches
from django.core.wsgi import get_wsgi_application
from django.db import reset_queries
from django.urls import get_resolver

# Python looks for cycles after every 700 new objects, which is many times in one page or batch.
YOUNG_OBJECTS = 20_000

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "nbsite.settings")

application = get_wsgi_application()

# The site logs no queries and its cache is in memory, so no request need tidy up after either.
if not settings.DEBUG:
    signals.request_started.disconnect(reset_queries)
signals.request_finished.disconnect(close_caches)

# A full garbage collection would otherwise walk every imported object, which takes longer than a large batch.
get_resolver().check()
gc.freeze()
gc.set_threshold(YOUNG_OBJECTS)
