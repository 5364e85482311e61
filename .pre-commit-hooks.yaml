# For the pre-commit framework. Neither hook fails a commit, unless policy says so.
- id: atlas-pre-commit
  name: Atlas (check the staged change)
  description: Warns of a stale or failed receipt, and of undoing a colleague's work.
  entry: atlas hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: atlas-post-commit
  name: Atlas (attach the receipt)
  description: Attaches a matching receipt to the new commit.
  entry: atlas hook post-commit
  language: python
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
