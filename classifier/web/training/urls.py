from django.urls import path

from classifier.web.training import views

urlpatterns = [
    path("datasets/<int:pk>/train/", views.train, name="train"),
    path("models/<int:pk>/retrain/", views.retrain, name="retrain"),
    path("models/<int:pk>/retrain/automatically/", views.auto_retrain, name="auto_retrain"),
]
