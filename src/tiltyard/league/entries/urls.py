from django.urls import path

from tiltyard.league.entries import views

app_name = "entries"
urlpatterns = [
    path("agents/", views.own_agents, name="mine"),
    path("agents/<str:game_type>/upload/", views.upload, name="upload"),
    path("agents/versions/<int:pk>/", views.show_version, name="version"),
    path("agents/versions/<int:pk>/files/<path:name>", views.show_file, name="file"),
    path("agents/versions/<int:pk>/download/", views.download, name="download"),
    path("agents/versions/<int:pk>/check/", views.check_again, name="check_again"),
    path("agents/versions/<int:pk>/remove/", views.remove_files, name="remove_files"),
]
