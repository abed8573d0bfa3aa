from django.urls import path

from classifier.web.reports import figures, mail, views

_PAGES = [
    ("", views.report, "report"),
    ("figure/", figures.figure, "report_figure"),
    ("export/", views.export, "report_export"),
    ("check/", views.check, "report_check"),
    ("mail/", mail.mail, "report_mail"),
]

# An uploaded model has no dataset, so each page has an address under a model too.
urlpatterns = [
    *(path(f"datasets/<int:pk>/report/{end}", view, name=name) for end, view, name in _PAGES),
    *(
        path(f"models/<int:pk>/report/{end}", view, {"of_model": True}, name=f"model_{name}")
        for end, view, name in _PAGES
    ),
]
