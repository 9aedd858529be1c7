"""When to speak in a chat and what to say, whatever the platform."""
