"""A folder for each question that users ask. docs/architecture.md says what goes in one."""
