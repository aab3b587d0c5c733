from django.contrib import admin

from tiltyard.league.community.models import Article, Category, Mute, Topic

admin.site.register(
    Category, list_display=["name", "position", "organisers_only"], prepopulated_fields={"slug": ["name"]}
)
admin.site.register(
    Topic,
    list_display=["title", "category", "author", "pinned", "locked", "hidden"],
    list_filter=["category", "hidden"],
    search_fields=["title"],
    readonly_fields=["author", "replies", "last_post_at"],
)
admin.site.register(Mute, list_display=["user", "created_at"], raw_id_fields=["user"])
admin.site.register(Article, list_display=["title", "published_at"], readonly_fields=["author"])
