"""Re-enabling: a trial PR reverts disables, its CI is re-run until they convince, and a relapse is watched for."""
