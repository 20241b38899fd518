repo:
  namespace: inlay_project
  api: v2.0
