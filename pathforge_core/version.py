"""The release, which is known even in a checkout that was never installed."""

VERSION = "0.2.0"
