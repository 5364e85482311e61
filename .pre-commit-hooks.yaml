# For the pre-commit framework. Neither hook ever fails a commit.
- id: atlas-pre-commit
  name: Atlas (is the receipt current?)
  description: Warns if the receipt of the staged change is stale or has a failed claim.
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
