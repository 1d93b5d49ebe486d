"""The release, which is known even in a checkout that was never installed."""

VERSION = "0.1.0"
