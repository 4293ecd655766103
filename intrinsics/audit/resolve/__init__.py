"""From an opcode or a call, as a user wrote it, to the forms that it may mean."""
