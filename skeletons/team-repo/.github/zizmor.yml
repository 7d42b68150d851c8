rules:
  # Environments need a paid plan in a private repo, so the workflows read repository secrets.
  secrets-outside-env:
    ignore: [launch.yml, manage.yml, mint.yml]
  # Minting and upgrading are meant to follow the newest release.
  unpinned-uses:
    config:
      policies: { actions/*: hash-pin, '*': ref-pin }
