from django.urls import path

from tiltyard.league.lobby import views

app_name = "lobby"
urlpatterns = [
    path("", views.home, name="home"),
    path("live/", views.live, name="live"),
    path("pace/", views.pace, name="pace"),
    path("challenges/<int:pk>/", views.join, name="join"),
    path("challenges/<int:pk>/cancel/", views.cancel, name="cancel"),
    path("challenge/<int:pk>/", views.challenge_entry, name="challenge"),
    path("withdraw/<str:game_type>/", views.withdraw, name="withdraw"),
    path("rematch/<int:pk>/", views.rematch, name="rematch"),
]
