"""The plain data that passes between the stages: findings, edits, rules and problems."""
