from django.urls import path

from tiltyard.league.community import blog_views, forum_views

app_name = "community"
urlpatterns = [
    path("forum/", forum_views.index, name="forum"),
    path("forum/reports/", forum_views.reports, name="reports"),
    path("forum/categories/<slug:slug>/", forum_views.category, name="category"),
    path("forum/categories/<slug:slug>/new/", forum_views.new_topic, name="new_topic"),
    path("forum/topics/<int:pk>/", forum_views.topic, name="topic"),
    path("forum/topics/<int:pk>/reply/", forum_views.reply, name="reply"),
    path("forum/topics/<int:pk>/moderate/", forum_views.moderate_topic, name="moderate_topic"),
    path("forum/posts/<int:pk>/", forum_views.post, name="post"),
    path("forum/posts/<int:pk>/edit/", forum_views.edit, name="edit"),
    path("forum/posts/<int:pk>/delete/", forum_views.delete, name="delete"),
    path("forum/posts/<int:pk>/report/", forum_views.report, name="report"),
    path("forum/posts/<int:pk>/moderate/", forum_views.moderate_post, name="moderate_post"),
    path("news/", blog_views.index, name="blog"),
    path("news.atom", blog_views.NewsFeed(), name="feed"),
    path("news/articles/<slug:slug>/", blog_views.article, name="article"),
    path("news/articles/<slug:slug>/edit/", blog_views.write, name="edit_article"),
    path("news/write/", blog_views.write, name="write"),
]
