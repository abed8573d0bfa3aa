from django.urls import path

from classifier.web.versions import compare, views

urlpatterns = [
    path("models/<int:pk>/status/", views.status, name="model_status"),
    path("models/<int:pk>/versions/", views.versions, name="versions"),
    path("models/<int:pk>/versions/compare/", compare.compare, name="compare_versions"),
    path("models/<int:pk>/versions/unpin/", views.unpin, name="unpin_version"),
    path("models/<int:pk>/versions/prune/", views.prune_older, name="prune_older_versions"),
    path("models/<int:pk>/versions/<int:number>/pin/", views.pin, name="pin_version"),
    path("models/<int:pk>/versions/<int:number>/settle/", views.settle, name="settle_version"),
    path("models/<int:pk>/versions/<int:number>/prune/", views.prune, name="prune_version"),
    path("models/<int:pk>/versions/<int:number>/delete/", views.delete_version, name="delete_version"),
    path("models/<int:pk>/rename/", views.rename_model, name="rename_model"),
    path("models/<int:pk>/delete/", views.delete_model, name="delete_model"),
]
