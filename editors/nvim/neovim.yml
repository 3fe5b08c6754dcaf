# The globals that selene accepts.
base: lua51
globals:
  vim:
    any: true
