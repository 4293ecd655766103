"""From YAML files to a catalog, collecting every error on the way."""
