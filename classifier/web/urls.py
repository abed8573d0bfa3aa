from django.urls import include, path

from classifier.web import health

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    # Routes are tried in order, and these are the busiest.
    path("", include("classifier.web.public_forms.urls")),
    path("", include("classifier.web.accounts.urls")),
    path("", include("classifier.web.teams.urls")),
    path("", include("classifier.web.imports.urls")),
    path("", include("classifier.web.datasets.urls")),
    path("", include("classifier.web.projects.urls")),
    path("", include("classifier.web.starting.urls")),
    path("", include("classifier.web.topics.urls")),
    path("", include("classifier.web.reports.urls")),
    path("", include("classifier.web.labelling.urls")),
    path("", include("classifier.web.training.urls")),
    path("", include("classifier.web.evaluations.urls")),
    path("", include("classifier.web.repair.urls")),
    path("", include("classifier.web.versions.urls")),
    path("", include("classifier.web.calculations.urls")),
    path("", include("classifier.web.words.urls")),
    path("", include("classifier.web.playground.urls")),
    path("", include("classifier.web.practice.urls")),
    path("", include("classifier.web.inbox.urls")),
    path("", include("classifier.web.connections.urls")),
    path("", include("classifier.web.jobs.urls")),
    path("", include("classifier.web.files.urls")),
    path("", include("classifier.web.tokens.urls")),
    path("", include("classifier.web.portable.urls")),
]
