"""The tasks. Stored results belong to a task as it is defined here: after changing
one, delete its results, or give it a new name.
"""
