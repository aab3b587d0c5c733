"""Champions that live on Hugging Face, and the guests who sign in there."""
