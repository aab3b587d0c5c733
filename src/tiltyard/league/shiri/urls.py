from django.urls import path

from tiltyard.league.shiri import views

app_name = "shiri"
urlpatterns = [path("", views.start, name="start")]
