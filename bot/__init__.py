"""Front ends: each receives text and renders an `Answer`."""
