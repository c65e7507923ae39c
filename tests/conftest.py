from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    reasons = (report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    if tools := sorted({reason.partition("missing tool: ")[2] for reason in reasons} - {""}):
        terminalreporter.write_line(f"Skipped the tests that need: {', '.join(tools)}. `.ci/run` installs them all.")
