from django.urls import path

from classifier.web.inbox import bulk, downloads, languages, reviewing, rules, settings, trays

urlpatterns = [
    path("models/<int:pk>/inbox/", trays.inbox, name="inbox"),
    path("models/<int:pk>/inbox/export/", trays.export, name="inbox_export"),
    path("models/<int:pk>/inbox/change/", bulk.change, name="inbox_change"),
    path("models/<int:pk>/inbox/delete/", bulk.delete, name="inbox_delete"),
    path("models/<int:pk>/inbox/next/", reviewing.take_next, name="inbox_next"),
    path("models/<int:pk>/inbox/<int:submission_pk>/", reviewing.submission, name="submission"),
    path("models/<int:pk>/inbox/<int:submission_pk>/hold/", reviewing.hold, name="submission_hold"),
    path(
        "models/<int:pk>/inbox/<int:submission_pk>/original/", downloads.original, name="submission_original"
    ),
    path(
        "models/<int:pk>/inbox/<int:submission_pk>/attachments/<int:number>/",
        downloads.attachment,
        name="submission_attachment",
    ),
    path("models/<int:pk>/inbox/settings/", settings.settings, name="inbox_settings"),
    path("models/<int:pk>/inbox/settings/lift-hold/", settings.lift_hold, name="inbox_lift_hold"),
    path("models/<int:pk>/inbox/languages/", languages.read_many, name="inbox_languages"),
    path("models/<int:pk>/inbox/rules/", rules.listing, name="rules"),
    path("models/<int:pk>/inbox/rules/<int:rule_pk>/", rules.edit, name="rule"),
    path("models/<int:pk>/inbox/rules/<int:rule_pk>/move/", rules.move, name="rule_move"),
    path("models/<int:pk>/inbox/rules/<int:rule_pk>/delete/", rules.delete, name="rule_delete"),
]
