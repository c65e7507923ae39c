"""The boundary to the git binary."""

from bot.git.process import Git, GitError
from bot.git.trees import CommitTree, WorkTree

__all__ = ["CommitTree", "Git", "GitError", "WorkTree"]
