from django.urls import path

from classifier.web.practice import views

urlpatterns = [
    path("playground/practise/", views.practise, name="practise"),
    path("playground/worksheet/", views.worksheet, name="worksheet"),
]
