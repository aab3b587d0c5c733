from django.urls import path

from tiltyard.league.play import views

app_name = "play"
urlpatterns = [
    path("games/<int:pk>/stream/", views.stream, name="stream"),
    path("games/<int:pk>/stop/", views.stop, name="stop"),
]
