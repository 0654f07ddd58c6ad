"""Runs what the deployment files say, as processes on loopback. See scripts/check-deploy."""
