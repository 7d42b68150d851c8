rules:
  # Environments need a paid plan in a private repo, so the workflows read repository secrets.
  secrets-outside-env:
    ignore: [mint.yml, launch.yml, manage.yml]
