"""The Pythons and layers of packages that agents run on."""
