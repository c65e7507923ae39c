apiVersion: v2
name: disablebot
description: The GitHub App that disables failing GPU tests and brings them back
version: 0.1.0
appVersion: 0.1.0
