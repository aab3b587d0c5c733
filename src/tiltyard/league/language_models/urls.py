from django.urls import path

from tiltyard.league.language_models import views

app_name = "language_models"
urlpatterns = [
    path("competitions/<slug:slug>/team/model/", views.submit, name="submit"),
    path("competitions/<slug:slug>/manage/score-again/", views.score_again, name="score_again"),
    path("models/<int:version_id>/", views.show_submission, name="submission"),
    path("models/<int:version_id>/games/<int:number>/", views.show_game, name="game"),
    path("models/<int:version_id>/games/<int:number>/flag/", views.flag_game, name="flag_game"),
    path("models/<int:version_id>/games.jsonl", views.download, name="download"),
    path("models/<int:version_id>/try-again/", views.try_again, name="try_again"),
    path("models/<int:version_id>/set-aside/", views.set_aside, name="set_aside"),
]
