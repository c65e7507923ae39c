"""The JSON that GitHub gives for each kind of object, in API answers and webhooks alike."""
