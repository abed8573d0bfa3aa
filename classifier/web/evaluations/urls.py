from django.urls import path

from classifier.web.evaluations import columns, dial, views

urlpatterns = [
    path("models/<int:pk>/evaluation/", views.evaluation, name="evaluation"),
    path("models/<int:pk>/evaluation/examples/", views.confusion, name="confusion"),
    path("models/<int:pk>/evaluation/file/", views.evaluate_file, name="evaluate_file"),
    path("models/<int:pk>/evaluation/delete/", views.delete_evaluation, name="delete_evaluation"),
    path("models/<int:pk>/evaluation/dial/", dial.set_dial, name="set_dial"),
    path("models/<int:pk>/evaluation/columns/", columns.columns, name="columns"),
    path("models/<int:pk>/evaluation/columns/<int:place>/", columns.column, name="column"),
    path(
        "models/<int:pk>/evaluation/columns/<int:place>/leave-out/",
        columns.leave_out,
        name="leave_out_column",
    ),
]
