"""The permissions and events that the App needs. Set-up asks for them, and `doctor` checks them."""

# Each permission's level, and what stops working without it.
PERMISSIONS = {
    "actions": ("write", "reading job logs, and re-running jobs"),
    "checks": ("read", "seeing which jobs have failed"),
    "contents": ("write", "reading files, and making branches"),
    "issues": ("write", "commands, reactions and tracking issues"),
    "metadata": ("read", "checking who may give commands"),
    "pull_requests": ("write", "opening PRs and answering on them"),
    "statuses": ("read", "results from Jenkins"),
}

# Set-up offers these, and the bot works without them.
OPTIONAL_PERMISSIONS = {
    "members": ("read", "asking a team for a review"),
    "workflows": (
        "write",
        "edits to a runner's options in a workflow, and backports to a branch whose workflows differ",
    ),
}

# GitHub always sends the installation events, and refuses a manifest that names them.
EVENTS = (
    "check_run",
    "issue_comment",
    "issues",
    "pull_request",
    "pull_request_review_comment",
    "push",
    "repository",
    "status",
    "workflow_job",
    "workflow_run",
)

# A change to a file below this folder needs the optional permission `workflows`.
WORKFLOW_FOLDER = ".github/workflows/"
