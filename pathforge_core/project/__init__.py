"""From a folder to scored runs: discovery, settings, caches and refresh. No pandas."""
