"""Code that runs only inside a sandbox. It imports nothing from the rest of the package."""
