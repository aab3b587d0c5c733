from django.urls import path

from tiltyard.league.reviews import views

app_name = "reviews"
urlpatterns = [
    path("games/<int:pk>/review/", views.ask, name="ask"),
    path("games/<int:pk>/review/status/", views.status, name="status"),
]
