from django.urls import include, path

from classifier.web.datasets import (
    descriptions,
    duplicates,
    example,
    export,
    history,
    labels,
    overview,
    settings,
    table,
)

pages = [
    path("", overview.dataset, name="dataset"),
    path("labels/", labels.manage, name="dataset_labels"),
    path("labels/described/", descriptions.describe, name="describe_labels"),
    path("labels/offered/", labels.offer, name="offer_label"),
    path("examples/", table.browse, name="examples"),
    path("examples/change/", table.change_many, name="change_examples"),
    path("examples/predicting/", table.predicting, name="predicting"),
    path("examples/new/", example.add, name="add_example"),
    path("examples/duplicates/", duplicates.find, name="duplicates"),
    path("examples/duplicates/delete/", duplicates.delete, name="delete_duplicates"),
    path("examples/<int:number>/", example.show, name="example"),
    path("examples/<int:number>/confirm/", example.confirm, name="confirm_example"),
    path("examples/<int:number>/delete/", example.delete, name="delete_example"),
    path("history/", history.changes, name="history"),
    path("history/<int:revision>/", history.change, name="change"),
    path("history/<int:revision>/undo/", history.undo, name="undo"),
    path("export/", export.export, name="export"),
    path("settings/", settings.describe, name="dataset_settings"),
    path("settings/columns/<int:index>/", settings.change_kind, name="column_kind"),
    path("settings/columns/<int:index>/edit/", settings.edit_column, name="edit_column"),
    path("settings/delete/", settings.delete, name="delete_dataset"),
]
urlpatterns = [path("datasets/<int:pk>/", include(pages))]
