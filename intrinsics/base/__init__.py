"""What every other layer uses: errors, YAML with positions, folders and wording."""
