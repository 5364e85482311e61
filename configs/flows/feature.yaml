# Something that the project cannot do yet.
version: 1
developers: [backend, frontend]
steps:
  discovery:
    does: requirements
    agent: planner
    task: Find out what this feature must do, for whom, and what it must do with bad input.
  plan:
    does: plan
    agent: planner
    task: Split the requirements into features.
  design:
    does: report
    agent: architect
    task: >-
      Design the planned features to fit this code: the files and interfaces, the data, the errors,
      what is reused, and what could break. Keep it as short as the change allows.
  implementation:
    does: features
    task: Implement it as designed. Tests and docs are later steps.
  tests:
    does: change
    agent: test
    task: Give each requirement a test that fails without the change, and run them.
  regression:
    does: check
  review:
    does: review
    agent: review
    task: Review the change against each requirement and the design.
  docs:
    does: change
    agent: docs
    task: Bring the project's documentation up to date with the change. Change no code.
