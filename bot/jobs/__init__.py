"""The queue: storing jobs, running them, retries and schedules."""
