"""The look of the site: base templates, navigation, forms and error pages."""
