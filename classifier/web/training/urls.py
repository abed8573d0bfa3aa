from django.urls import path

from classifier.web.training import views

urlpatterns = [
    path("datasets/<int:pk>/train/", views.train, name="train"),
    path("datasets/<int:pk>/train/all/", views.train_all, name="train_all"),
    path("models/<int:pk>/retrain/", views.retrain, name="retrain"),
    path("models/<int:pk>/retrain/automatically/", views.auto_retrain, name="auto_retrain"),
]
