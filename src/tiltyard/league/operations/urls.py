from django.urls import path

from tiltyard.league.operations import views

app_name = "operations"
urlpatterns = [
    path("healthz", views.health, name="health"),
    path("metrics", views.scrape, name="metrics"),
    path("status/", views.page, name="status"),
]
